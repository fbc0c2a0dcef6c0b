"""A server that is away or fails, and peers that flood or do not read."""

import signal
import threading
from contextlib import contextmanager, suppress

import pytest

from tests.e2e.harness import free_address, wait_for
from tests.e2e.oracle import Key, write_router_keys
from tests.e2e.pki import Certificate, grant, tls_flags
from tests.gateway import bgp
from tests.gateway.lab import (
    DOWN,
    FAR,
    LOCAL,
    NOT_VALID,
    UNCHECKED,
    UP,
    VALID,
    extends,
    frozen,
    gateway,
    key_server,
    marks,
    signed,
    transit,
)

V4, V6 = "192.0.2.0/24", "2001:db8::/32"
REFRESH = bgp.message(bgp.ROUTE_REFRESH, b"\0\1\0\1")


@contextmanager
def restarted(server, folder, stack):
    server.stop()
    yield
    stack.enter_context(key_server(folder))


@pytest.mark.parametrize("outage", ["stopped", "frozen"])
def test_routing_goes_on_without_the_server_and_catches_up(folder, outage):
    forged = "10.0.0.0/8"
    with key_server(folder) as server, gateway(server.target) as it:
        up, down = it.establish(), it.establish("down")
        up.receive(
            bgp.announce_signed(signed(V4)),
            bgp.announce_signed(bad := signed(forged, last_target=1)),
        )
        assert bgp.BGPSEC_PATH in down.export(transit(V4))[0].attributes

        with frozen(server) if outage == "frozen" else restarted(server, folder, it.stack):
            [route] = up.receive(bgp.announce_signed(path := signed(V6)))
            assert route.large == marks(UNCHECKED)
            up.receive(bgp.announce_signed(renewed := signed(V4)))
            down.neighbour.send(REFRESH)
            assert down.router.next() == REFRESH
            [route] = down.export(
                transit(V4, UNCHECKED), transit(V6, UNCHECKED), transit(forged, NOT_VALID)
            )
            assert (route.announced, route.ases) == ([V6], [LOCAL, UP.asn, FAR.asn])
            it.comes_to(1, "unsigned_routes_total", cause="server")
            it.comes_to(0, "server_up")

        assert [up.router.update().large for _ in range(2)] == [marks(VALID)] * 2
        routes = sorted(
            (down.neighbour.update() for _ in range(3)), key=lambda each: each.announced
        )
        assert all(map(extends, routes, (bad, renewed, path)))


def test_nothing_overtakes_a_route_that_is_being_signed(folder):
    with key_server(folder) as server, gateway(server.target, originate=[V4]) as it:
        down = it.establish("down")
        with frozen(server):
            down.router.send(
                bgp.announce(V4, [LOCAL]), bgp.withdraw(V4), bgp.END_OF_RIB[1], REFRESH
            )
            assert down.neighbour.next() == REFRESH  # It alone needs no order.
        routes = [(each.announced, each.withdrawn) for each in down.export()]
        assert routes == [([V4], []), ([], [V4]), ([], [])]


def test_verdicts_stand_while_there_are_no_router_keys(folder):
    with key_server(folder) as server, gateway(server.target) as it:
        up = it.establish()
        up.receive(bgp.announce_signed(signed(V4)))
        write_router_keys(folder / "keys.json", [])
        it.logs("The server cannot validate: the sources hold no router key")
        assert [each.large for each in up.receive(bgp.announce_signed(signed(V6, UP)))] == [
            marks(UNCHECKED)
        ]
        write_router_keys(folder / "keys.json", [UP])
        routes = [up.router.update() for _ in range(2)]
        assert {each.announced[0]: each.large for each in routes} == {
            V4: marks(NOT_VALID),
            V6: marks(VALID),
        }


def test_keys_that_changed_during_an_outage_count(folder):
    with gateway(f"unix:{folder}/state/pathseald.sock") as it:
        with key_server(folder):
            up = it.establish()
            it.comes_to(1, "server_up", work="validate")
            up.receive(bgp.announce_signed(signed(V4)))
            it.comes_to(1, "received_routes", verdict="valid")
        up.receive()
        write_router_keys(folder / "keys.json", [UP])
        with key_server(folder):
            assert up.router.update().large == marks(NOT_VALID)


@pytest.mark.parametrize(
    ("key", "cause"), [("absent", "no key is named"), ("other", "belongs to AS7")]
)
def test_a_key_that_cannot_sign_leaves_routes_unsigned(folder, key, cause):
    with key_server(folder) as server, gateway(server.target, key=key, originate=[V4]) as it:
        (folder / "keys" / "other.as7.pem").write_bytes(Key().pem)
        server.process.send_signal(signal.SIGHUP)
        assert it.establish("down").export(bgp.announce(V4, [LOCAL]))[0].ases == [LOCAL]
        it.logs(cause)


def test_a_session_may_be_removed_while_its_routes_wait_for_the_server(folder):
    with key_server(folder) as server, gateway(server.target) as it:
        up, down = it.establish(), it.establish("down")
        with frozen(server):
            up.neighbour.send(bgp.announce_signed(signed(V4)), REFRESH)
            assert up.router.next() == REFRESH
            del it.sessions["up"]
            it.reload()
        assert down.receive(bgp.announce_signed(signed(V6, DOWN)))[0].announced == [V6]


def test_tls_to_the_server(folder):
    authority, address = Certificate(), free_address()
    client = Certificate(authority, "gateway.example")
    flags = tls_flags(folder, authority, grant("gateway.example", "path_sign", "edge"))
    files = {"server_ca": authority.pem, "tls_cert": client.pem, "tls_key": client.key}
    for name, content in files.items():
        (folder / name).write_bytes(content)
    settings = {name: str(folder / name) for name in files} | {"server_name": "localhost"}
    with key_server(folder, "--listen", address, *flags), gateway(address, **settings) as it:
        it.establish().receive(bgp.announce_signed(path := signed(V4)))
        assert extends(*it.establish("down").export(transit(V4)), path)


@pytest.mark.parametrize("is_inbound", [True, False])
def test_a_flood_at_a_slow_reader_is_pushed_back_and_harms_nothing(server, is_inbound):
    """The routes are large, so that few fill every buffer."""
    count, sent, hold = 12_000, 0, 6
    paddings = [bgp.attribute(0xC0, 99, bytes([each]) * 3500) for each in range(2)]
    routes = [
        bgp.announce_signed(signed(V4, DOWN), each)
        if is_inbound
        else bgp.announce(V4, [LOCAL], each)
        for each in paddings
    ]

    def flood():
        nonlocal sent
        while sent < count:
            sender.send(routes[sent % 2])
            sent += 1
        keep_alive(sender)

    def keep_alive(peer):
        with suppress(OSError):
            while not over.wait(0.5):
                peer.send(bgp.message(bgp.KEEPALIVE))

    def is_stuck_for_a_hold_time():
        before = sent
        for _ in range(5):  # Each takes a quarter of it.
            assert sender.next(bgp.KEEPALIVE)
        return sent == before

    with gateway(server, originate=[V4]) as it:
        other, session, over = it.establish(), it.establish("down", hold=hold), threading.Event()
        sender, reader = (session.neighbour, session.router)[:: 1 if is_inbound else -1]
        reader.reading.clear()
        it.stack.callback(over.set)
        for task in (flood, lambda: keep_alive(reader)):
            threading.Thread(target=task, daemon=True).start()
        wait_for(is_stuck_for_a_hold_time, "the flood to be pushed back")
        assert other.receive(bgp.announce_signed(signed(V6)))[0].large == marks(VALID)
        assert sent < count
        reader.reading.set()
        for _ in range(count):
            route = reader.update()
            assert (
                route.large == marks(VALID, "down")
                if is_inbound
                else bgp.BGPSEC_PATH in route.attributes
            )
