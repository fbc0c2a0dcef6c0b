"""How sessions rise and fall."""

import signal
import socket
import struct
from pathlib import Path

import pytest

from tests.gateway import bgp
from tests.gateway.lab import DOWN, LOCAL, UP, Session, gateway

KEEPALIVE = bgp.message(bgp.KEEPALIVE)
FOUR_BYTES = 65


def test_each_side_sees_the_others_open_with_the_capabilities_that_pass(server):
    passing = [*bgp.PLAIN, bgp.EXTENDED, bgp.graceful(120)]
    removed = [(69, b"\0\1\1\3"), (70, b""), (1, b"\0\1\0\x80"), (200, b"x")]
    with gateway(server, up={"peer_as": 70000}) as it:
        router, neighbour = it.dial("up", "router"), it.dial("up", "neighbour")
        router.send(bgp.open_message(LOCAL, [*passing, *removed, (9, b"\3")], 30, identifier=7))
        with_notification_flag = [*bgp.BGPSEC, bgp.graceful(99, flags=4), (9, b"\0"), *removed]
        neighbour.send(bgp.open_message(70000, with_notification_flag, 60, identifier=8))
        session = Session(70000, router, neighbour)
        seen = session.neighbours_open
        assert (seen.asn, seen.hold, seen.identifier) == (LOCAL, 30, 7)
        assert seen.capabilities == {
            *passing,
            *bgp.BGPSEC,
            (9, b"\3"),
            (FOUR_BYTES, LOCAL.to_bytes(4)),
        }
        seen = session.routers_open
        assert (seen.asn, seen.hold, seen.identifier) == (23456, 60, 8)
        assert seen.capabilities == {
            *bgp.PLAIN,
            bgp.graceful(99),
            (9, b"\0"),
            (FOUR_BYTES, (70000).to_bytes(4)),
        }
        it.logs("of the router: ADD-PATH, AFI 1 SAFI 128, code 200, enhanced route refresh")
        it.logs("Session up is up")
        it.comes_to(1, "session_up", session="up")
        it.check_metrics()


def test_bgpsec_is_offered_for_the_routers_families_and_to_send_only_with_a_key(server):
    with gateway(server, key=None) as it:
        offered = it.establish(router=[bgp.IPV6]).neighbours_open.capabilities
        assert {each for each in offered if each[0] == 7} == {bgp.RECEIVES[1]}


def test_it_calls_both_sides_from_its_own_addresses(server):
    with gateway(server) as it:
        listeners = [it.listen("up", role) for role in ("neighbour", "router")]
        (far, far_source), (near, near_source) = (each.accept() for each in listeners)
        assert far_source[0] == it.address("up", "outside")[0]
        assert near_source[0] == it.address("up", "inside")[0]
        router, neighbour = it.adopt(near), it.adopt(far)
        router.send(bgp.open_message(LOCAL, bgp.PLAIN))
        neighbour.send(bgp.open_message(UP.asn, bgp.BGPSEC))
        assert Session(UP.asn, router, neighbour).receive() == []


@pytest.mark.parametrize(("identifier", "gateways_call_stays"), [(1, True), (1 << 31, False)])
def test_of_two_connections_that_of_the_higher_identifier_stays(
    server, identifier, gateways_call_stays
):
    with gateway(server) as it:
        called = it.adopt(it.listen("up", "neighbour").accept()[0])
        calling, router = it.dial("up", "neighbour"), it.dial("up", "router")
        for each in (called, calling):
            each.send(bgp.open_message(UP.asn, bgp.BGPSEC, identifier=identifier))
        router.send(bgp.open_message(LOCAL, bgp.PLAIN))
        winner, loser = (called, calling) if gateways_call_stays else (calling, called)
        assert loser.farewell() == (6, 7)
        assert Session(UP.asn, router, winner).receive() == []


def test_a_connection_that_loses_late_costs_no_handshake(server):
    with gateway(server) as it:
        neighbour = it.dial("up", "neighbour")
        called = it.adopt(it.listen("up", "router").accept()[0])
        neighbour.send(bgp.open_message(UP.asn, bgp.BGPSEC))
        called.send(greeting := bgp.open_message(LOCAL, bgp.PLAIN), KEEPALIVE)
        assert neighbour.next(bgp.OPEN) and neighbour.next(bgp.KEEPALIVE)
        calling = it.dial("up", "router")
        calling.send(greeting)
        assert calling.farewell() == (6, 7)
        neighbour.send(KEEPALIVE)
        assert called.next(bgp.OPEN) and called.next(bgp.KEEPALIVE)


def test_a_second_connection_harms_no_established_session(server):
    with gateway(server) as it:
        session = it.establish()
        for greeting, error in [
            (bgp.open_message(UP.asn, bgp.BGPSEC), (6, 7)),
            (bytes(19), (1, 1)),
        ]:
            second = it.dial("up", "neighbour")
            second.send(greeting)
            assert second.farewell() == error
        assert session.receive() == []


def test_connections_that_a_neighbour_never_closes_take_few_descriptors(server):
    with gateway(server) as it:
        descriptors = Path(f"/proc/{it.process.pid}/fd")
        before = len(list(descriptors.iterdir()))
        for _ in range(100):
            neighbour = it.dial("up", "neighbour")
            neighbour.send(KEEPALIVE)
            assert neighbour.farewell() == (5, 1)
        assert len(list(descriptors.iterdir())) < before + 30


def test_a_stranger_is_closed(server):
    with gateway(server) as it:
        for role in ("outside", "inside"):
            stranger = socket.create_connection(
                it.address("up", role), source_address=(it.network + "250", 0)
            )
            assert it.adopt(stranger).next() == b""
        it.logs("no session names that address")


def test_a_bad_open_is_refused(server):
    cases = [
        (bgp.open_message(DOWN.asn, bgp.BGPSEC), (2, 2)),
        (bgp.open_message(UP.asn, bgp.PLAIN, four_bytes=False), (2, 7)),
        (bgp.open_message(UP.asn, [(1, b"\0\1\0\x80")]), (2, 7)),
        (bgp.open_message(UP.asn, bgp.PLAIN, version=3), (2, 1)),
        (bgp.open_message(UP.asn, bgp.PLAIN, hold=2), (2, 6)),
        (bgp.open_message(UP.asn, bgp.PLAIN, identifier=0), (2, 3)),
        (bgp.open_message(UP.asn, [(1, b"\0\1")]), (2, 0)),
        (KEEPALIVE, (5, 1)),
        (bgp.open_message(UP.asn, bgp.PLAIN) + bgp.END_OF_RIB[1], (5, 2)),
    ]
    with gateway(server) as it:
        for greeting, error in cases:
            neighbour = it.dial("up", "neighbour")
            neighbour.send(greeting)
            assert neighbour.farewell() == error
        router = it.dial("up", "router")
        router.send(bgp.open_message(UP.asn, bgp.PLAIN))
        assert router.farewell() == (2, 2)
        it.logs("its OPEN is from AS64502, not AS64501")


def test_no_side_is_established_that_the_other_refuses(server):
    with gateway(server) as it:
        router, neighbour = it.greet()
        neighbour.next(bgp.OPEN)
        neighbour.send(KEEPALIVE)
        router.next(bgp.OPEN)
        router.send(refusal := bgp.message(bgp.NOTIFICATION, b"\2\x0b"))
        assert [neighbour.inbox.get(), neighbour.inbox.get()] == [refusal, b""]


@pytest.mark.parametrize("order", [1, -1])
def test_a_notification_passes_and_a_bare_close_stays_bare(server, order):
    shutdown = bgp.message(bgp.NOTIFICATION, b"\6\2\x08bye\nnow!")
    with gateway(server) as it:
        session = it.establish()
        first, second = (session.router, session.neighbour)[::order]
        first.send(shutdown)
        assert [second.next(), second.next(), first.next()] == [shutdown, b"", b""]
        it.logs('sent NOTIFICATION 6/2 (Cease): "bye\\x0anow!"')
        session = it.establish()
        first, second = (session.router, session.neighbour)[::order]
        first.close()
        assert second.farewell() is None
        it.comes_to(2, "session_falls_total")


def test_it_keeps_the_session_alive_and_ends_a_silent_one(server):
    with gateway(server) as it:
        session = it.establish(hold=3)
        while (message := session.router.inbox.get())[18] == bgp.KEEPALIVE:
            session.router.send(KEEPALIVE)
        assert message[19] == 4
        assert session.neighbour.inbox.qsize() > 1 and session.neighbour.farewell() == (4, 0)


@pytest.mark.parametrize(
    ("message", "error"),
    [
        (b"\0" + KEEPALIVE[1:], (1, 1)),
        (bgp.update(bgp.attribute(0xC0, 99, bytes(4096))), (1, 2)),
        (bgp.message(9), (1, 3)),
        (bgp.open_message(UP.asn, bgp.BGPSEC), (5, 3)),
        (bgp.update(withdrawn=b"\x21\0\0\0\0\0"), (3, 10)),
        (bgp.update(bgp.reach(2, b"\x81")), (3, 9)),
        (bgp.update(bgp.reach(2, b"\0") * 2), (3, 1)),
    ],
    ids=["marker", "length", "type", "open", "prefix", "IPv6 prefix", "reach"],
)
def test_broken_messages_end_their_own_session_alone(server, message, error):
    with gateway(server) as it:
        session, other = it.establish(), it.establish("down")
        session.neighbour.send(message)
        assert (session.neighbour.farewell(), session.router.farewell()) == (error, (6, 0))
        assert other.receive() == []


def test_bgpsec_only(server):
    with gateway(server, up={"bgpsec_only": True}) as it:
        for lacking in (bgp.PLAIN, bgp.PLAIN + bgp.SENDS, bgp.BGPSEC[:-1]):
            router, neighbour = it.greet(neighbour=lacking)
            assert neighbour.farewell() == (2, 7)
            router.close()
        assert it.establish().receive() == []


def test_tcp_md5_guards_connections_both_ways(server, folder):
    def set_password(connection, host):
        address = struct.pack("=H2x4s", socket.AF_INET, socket.inet_aton(host)).ljust(128, b"\0")
        connection.setsockopt(
            socket.IPPROTO_TCP, 14, address + struct.pack("=2xH4x80s", 6, b"s3cret")
        )

    (folder / "password").write_bytes(b"s3cret\r\n")
    with gateway(server, up={"password_file": str(folder / "password")}) as it:
        outside = it.address("up", "outside")[0]
        with pytest.raises(TimeoutError):
            it.dial("up", "neighbour", lambda connection: connection.settimeout(0.5))
        it.dial("up", "neighbour", lambda connection: set_password(connection, outside)).close()
        assert it.establish("down").receive() == []  # It shares the listener, with no password.
        listener = it.listen("up", "neighbour")
        set_password(listener, outside)
        it.dial("up", "router")
        listener.accept()[0].close()
        assert "s3cret" not in it.log()


def test_ttl_security_takes_only_a_neighbour_that_is_near_enough(server):
    def with_ttl(ttl):
        def prepare(connection):
            connection.setsockopt(socket.IPPROTO_IP, socket.IP_TTL, ttl)
            connection.setsockopt(
                socket.IPPROTO_IP, 21, 255
            )  # IP_MINTTL, for the gateway's packets.

        return prepare

    with gateway(server, up={"ttl_security": True, "multihop": 2}) as it:
        it.dial("up", "neighbour", with_ttl(253))
        it.logs("its TTL is 253")
        router, neighbour = it.dial("up", "router"), it.dial("up", "neighbour", with_ttl(254))
        router.send(bgp.open_message(LOCAL, bgp.PLAIN))
        neighbour.send(bgp.open_message(UP.asn, bgp.BGPSEC))
        assert Session(UP.asn, router, neighbour).receive() == []


@pytest.mark.parametrize(("options", "ttl"), [({}, 1), ({"multihop": 5}, 5)])
def test_packets_go_as_far_as_multihop_says(server, options, ttl):
    saving, saved = 27, 28  # TCP_SAVE_SYN and TCP_SAVED_SYN.
    with gateway(server, up=options) as it, socket.socket() as listener:
        listener.setsockopt(socket.IPPROTO_TCP, saving, 1)
        listener.bind(it.address("up", "neighbour"))
        listener.listen()
        with listener.accept()[0] as connection:
            assert connection.getsockopt(socket.IPPROTO_TCP, saved, 512)[8] == ttl


def test_sighup_changes_only_the_sessions_that_have_changed(server):
    with gateway(server) as it:
        up, down = it.establish(), it.establish("down")
        it.sessions["third"] = {"peer_as": 64503}
        del it.sessions["down"]
        it.reload()
        assert (down.router.farewell(), down.neighbour.farewell()) == ((6, 3), (6, 3))
        third = it.establish("third")
        it.sessions["third"]["max_prefixes"] = 5
        it.reload()
        assert third.neighbour.farewell() == (6, 6)
        it.file.write_text("local_as = \n")
        it.process.send_signal(signal.SIGHUP)
        it.logs("the last good settings stay")
        assert up.receive() == []
        it.settings["key"] = None
        it.reload()
        assert up.neighbour.farewell() == (6, 6)
        up = it.establish()
        it.stop()
        assert (up.router.farewell(), up.neighbour.farewell()) == (None, None)
