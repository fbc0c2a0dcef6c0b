"""Routes on their way to the router."""

import signal

import pytest

from tests.e2e.oracle import Key, SignedPath, write_router_keys
from tests.gateway import bgp
from tests.gateway.lab import (
    DOWN,
    EDGE,
    FAR,
    LOCAL,
    NOT_VALID,
    UP,
    VALID,
    gateway,
    key_server,
    marks,
    signed,
)

V4, V6 = "192.0.2.0/24", "2001:db8::/32"


@pytest.mark.parametrize("prefix", [V4, V6])
def test_a_signed_route_arrives_as_an_as_path_with_marks(server, prefix):
    others = {bgp.MED: b"\0\0\0\7", bgp.COMMUNITIES: b"\xfb\xf5\0\1", 99: b"unknown"}
    more = b"".join(bgp.attribute(0x80 if k == bgp.MED else 0xC0, k, v) for k, v in others.items())
    with gateway(server) as it:
        path = signed(prefix, (FAR, 3), (DOWN, 0), UP)
        [route] = it.establish().receive(bgp.announce_signed(path, more + bgp.large((1, 2, 3))))
        assert (route.announced, route.next_hop) == ([prefix], bgp.HOPS[path.afi])
        assert route.ases == [UP.asn] + [FAR.asn] * 3
        assert route.large == [(1, 2, 3), *marks(VALID)]
        assert others.items() <= route.attributes.items()
        assert bgp.BGPSEC_PATH not in route.attributes
        assert (bgp.MP_REACH in route.attributes) == (prefix == V6)
        it.comes_to(1, "received_routes", verdict="valid")


def test_a_replacement_has_its_own_verdict_and_forged_marks_are_removed(server):
    forged = bgp.large(*marks(VALID), (LOCAL, 8207, 1), (UP.asn, 8205, 1))
    with gateway(server) as it:
        routes = it.establish().receive(
            bgp.announce_signed(signed(V4)),
            bgp.announce_signed(signed(V4, last_target=1), bgp.large(*marks(VALID, "down"))),
            bgp.announce_signed(signed(V4, Key(FAR.asn), UP)),
            bgp.announce(V4, [UP.asn], forged + bgp.large(*marks(VALID))),
            bgp.announce(V4, [UP.asn], bgp.large(*marks(VALID)), classic=False),
        )
        assert [route.large for route in routes] == [
            marks(VALID),
            marks(NOT_VALID),
            marks(NOT_VALID),
            [(LOCAL, 8207, 1), (UP.asn, 8205, 1)],
            [],
        ]
        assert set(routes[-1].attributes) == {bgp.ORIGIN, bgp.AS_PATH, bgp.NEXT_HOP}
        it.comes_to(0, "received_routes", verdict="not_valid")


def test_a_route_in_no_supported_suite_is_unsigned(server):
    value = bytearray(signed(V4).value())
    value[2 + 2 * 6 + 2] = 2
    with gateway(server) as it:
        [route] = it.establish().receive(bgp.announce_signed(signed(V4), value=bytes(value)))
        assert (route.ases, route.large) == ([UP.asn, FAR.asn], [])


def test_what_is_wrong_with_a_route_withdraws_it(server):
    good = signed(V4)
    cases = [
        bgp.announce_signed(signed(V4, FAR, DOWN)),
        bgp.announce_signed(signed(V4, FAR, (UP, 0))),
        bgp.announce_signed(signed(V4, EDGE, UP)),
        bgp.announce_signed(SignedPath().extended(UP, LOCAL, flags=0x80)),
        bgp.announce_signed(good, value=good.value()[:-1]),
        bgp.announce_signed(good, bgp.attribute(0x40, bgp.AS_PATH, bgp.segments([UP.asn]))),
        bgp.announce_signed(good, bgp.attribute(0xC0, bgp.COMMUNITIES, b"odd")),
        bgp.announce_signed(signed(V4, *[(FAR, 255)] * 4, UP)),  # Its AS_PATH fits no message.
        bgp.announce(V4, []),
        bgp.announce(V4, [FAR.asn, UP.asn]),
        bgp.announce(V4, [UP.asn, 0]),
        bgp.announce(V4, bgp.segments([UP.asn], kind=1)),
        bgp.announce(V4, bgp.segments([UP.asn]) + bgp.segments([1], kind=3)),
        bgp.announce(V4, b"\2\1" + UP.asn.to_bytes(2)),
        bgp.announce(V4, [UP.asn], next_hop=bgp.HOPS[2], classic=False),
    ]
    with gateway(server) as it:
        session = it.establish()
        for case in cases:
            assert [(each.withdrawn, each.announced) for each in session.receive(case)] == [
                ([V4], [])
            ], case
        it.comes_to(len(cases), "refused_updates_total")
        it.logs(f"treated {V4} as withdrawn: its AS_PATH does not start with AS64501")
        [route] = it.establish("down", bgp.PLAIN).receive(bgp.announce_signed(signed(V4, DOWN)))
        assert route.withdrawn == [V4]


def test_what_is_only_discarded_costs_no_route_and_makes_no_end_of_rib(server):
    discarded = bgp.attribute(0x40, bgp.LOCAL_PREF, b"?") + bgp.attribute(0x40, bgp.ORIGIN, b"\7")
    with gateway(server) as it:
        [route] = it.establish(router=[bgp.IPV4]).receive(
            bgp.update(bgp.attribute(0x40, bgp.ORIGIN, b"\0")),
            bgp.announce(V6, [UP.asn]),
            bgp.END_OF_RIB[2],
            bgp.announce_signed(signed(V4), discarded),
        )
        assert route.attributes[bgp.ORIGIN] == b"\0" and bgp.LOCAL_PREF not in route.attributes


def test_a_route_server_need_not_be_in_the_path(server):
    with gateway(server, up={"route_server": True}) as it:
        signed_route, plain, empty = it.establish().receive(
            bgp.announce_signed(signed(V4, FAR, (UP, 0))),
            bgp.announce(V4, [FAR.asn]),
            bgp.announce_signed(signed(V4, (UP, 0))),
        )
        assert (signed_route.ases, signed_route.large) == ([FAR.asn], marks(VALID))
        assert (plain.ases, empty.withdrawn) == ([FAR.asn], [V4])


def test_extended_messages_carry_long_paths(server):
    with gateway(server) as it:
        session = it.establish("up", [*bgp.BGPSEC, bgp.EXTENDED], [*bgp.PLAIN, bgp.EXTENDED])
        long, too_long = session.receive(
            *(bgp.announce_signed(signed(V4, *[(FAR, 255)] * hops, UP)) for hops in (50, 65))
        )
        assert (long.ases, long.large) == ([UP.asn] + [FAR.asn] * 50 * 255, marks(VALID))
        assert too_long.withdrawn == [V4]


def test_nothing_overtakes_a_route_that_is_being_validated(server):
    prefixes = [f"10.{i // 256}.{i % 256}.0/24" for i in range(300)]
    with gateway(server) as it:
        messages = [
            m for p in prefixes for m in (bgp.announce_signed(signed(p, UP)), bgp.withdraw(p))
        ]
        *routes, end4, end6 = it.establish().receive(*messages, *bgp.END_OF_RIB.values())
        assert [(each.announced, each.withdrawn) for each in routes] == [
            pair for prefix in prefixes for pair in (([prefix], []), ([], [prefix]))
        ]
        assert (end4.attributes, end6.attributes) == ({}, {bgp.MP_UNREACH: b"\0\2\1"})
        assert not end4.withdrawn + end4.announced


def test_routes_are_judged_again_when_their_keys_change(folder):
    with key_server(folder) as server, gateway(server.target) as it:
        session = it.establish()
        session.receive(bgp.announce_signed(signed(V4)), bgp.announce_signed(signed(V6, UP)))
        for keys, verdict in (([UP], NOT_VALID), ([UP, FAR], VALID)):
            write_router_keys(folder / "keys.json", keys)
            server.process.send_signal(signal.SIGHUP)
            route = session.router.update()
            assert (route.announced, route.large) == ([V4], marks(verdict))
            assert session.receive() == []


def test_a_session_has_a_limit_on_prefixes(server):
    with gateway(server, up={"max_prefixes": 3}) as it:
        session = it.establish()
        repeats = [
            bgp.announce_signed(signed(V4)),
            bgp.announce(V4, [UP.asn]),
            bgp.announce(V6, [UP.asn]),
        ]
        assert len(session.receive(*repeats, *repeats)) == 6  # With the sentinel, three prefixes.
        session.neighbour.send(bgp.announce("10.0.0.0/8", [UP.asn]))
        assert (session.neighbour.farewell(), session.router.farewell()) == ((6, 1), (6, 0))
