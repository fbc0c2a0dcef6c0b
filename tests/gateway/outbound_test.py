"""Routes on their way to the neighbour."""

import signal

import pytest

from tests.e2e.harness import wait_for
from tests.e2e.oracle import Key, SignedPath
from tests.gateway import bgp
from tests.gateway.lab import (
    DOWN,
    EDGE,
    FAR,
    LOCAL,
    NOT_VALID,
    UP,
    VALID,
    extends,
    gateway,
    key_server,
    marks,
    signed,
    transit,
)

V4, V6 = "192.0.2.0/24", "2001:db8::/32"
OURS = ["203.0.113.0/24-25", "2001:db8:1::/48"]


def originated(route, prefix, **hop):
    return route.announced == [prefix] and extends(route, SignedPath(*bgp.nlri(prefix)), **hop)


def test_listed_prefixes_are_originated_one_to_an_update(server):
    with gateway(server, originate=OURS) as it:
        session = it.establish("down")
        listed, unlisted = (
            ["203.0.113.0/24", "203.0.113.128/25"],
            ["203.0.113.0/26", "203.0.112.0/23", V4],
        )
        *routes, rest = session.export(bgp.announce(" ".join(listed + unlisted), [LOCAL]))
        assert all(originated(*pair) for pair in zip(routes, listed, strict=True))
        assert (rest.announced, rest.ases) == (unlisted, [LOCAL])
        exact, longer = session.export(
            bgp.announce("2001:db8:1::/48 2001:db8:1::/49", [LOCAL] * 255)
        )
        assert originated(exact, "2001:db8:1::/48", pcount=255) and longer.ases == [LOCAL] * 255
        for path in (
            [LOCAL] * 256,
            [],
            [LOCAL, FAR.asn],
            bgp.segments([LOCAL]) + bgp.segments([LOCAL], kind=1),
        ):
            [route] = session.export(bgp.announce(listed[0], path))
            assert bgp.BGPSEC_PATH not in route.attributes
        it.comes_to(2, "sent_routes", state="signed")


@pytest.mark.parametrize(("prefix", "target", "verdict"), [(V4, LOCAL, VALID), (V6, 1, NOT_VALID)])
def test_a_received_route_is_extended_whatever_its_verdict(server, prefix, target, verdict):
    with gateway(server) as it:
        path = signed(prefix, last_target=target)
        it.establish().receive(bgp.announce_signed(path))
        more = bgp.attribute(0xC0, 99, b"kept") + bgp.large((1, 2, 3), *marks(verdict))
        cut_anywhere = (
            bgp.segments([LOCAL]) + bgp.segments([LOCAL, LOCAL, UP.asn]) + bgp.segments([FAR.asn])
        )
        [route] = it.establish("down").export(bgp.announce(prefix, cut_anywhere, more))
        assert extends(route, path, pcount=3)
        assert (route.attributes[99], route.large, route.next_hop) == (
            b"kept",
            [(1, 2, 3)],
            bgp.HOPS[path.afi],
        )


def test_nothing_else_is_signed(server):
    whole = [LOCAL, UP.asn, FAR.asn]
    cases = [
        ("no_mark", bgp.announce(V4, whole)),
        ("no_signatures", bgp.announce(V4, whole, bgp.large(*marks(VALID, "down")))),
        ("no_signatures", bgp.announce(V4, whole, bgp.large(*marks(VALID, "gone")))),
        ("no_signatures", transit("192.0.2.0/25")),
        ("path_differs", bgp.announce(V4, [LOCAL, UP.asn], bgp.large(*marks(VALID)))),
        ("path_differs", bgp.announce(V4, [*whole, FAR.asn], bgp.large(*marks(VALID)))),
        ("path_differs", bgp.announce(V4, whole[1:], bgp.large(*marks(VALID)))),
        (
            "path_differs",
            bgp.announce(
                V4,
                bgp.segments(whole[:2]) + bgp.segments(whole[2:], kind=1),
                bgp.large(*marks(VALID)),
            ),
        ),
    ]
    with gateway(server) as it:
        it.establish().receive(bgp.announce_signed(signed(V4)))
        down = it.establish("down")
        for _, case in cases:
            route, *_ = down.export(case, bgp.withdraw(V4))
            assert route.ases == bgp.Update(case).ases and not route.large
        for cause in dict(cases):
            it.comes_to(
                [each for each, _ in cases].count(cause), "unsigned_routes_total", cause=cause
            )


def test_a_neighbour_without_bgpsec_gets_every_route_unsigned(server):
    with gateway(server, originate=OURS) as it:
        it.establish().receive(bgp.announce_signed(signed(V4, last_target=1)))
        routes = it.establish("down", bgp.PLAIN).export(
            transit(V4, NOT_VALID), bgp.announce("203.0.113.0/24", [LOCAL])
        )
        assert [(each.ases, each.large) for each in routes] == [
            ([LOCAL, UP.asn, FAR.asn], []),
            ([LOCAL], []),
        ]
        it.comes_to(3, "unsigned_routes_total", cause="no_bgpsec")


@pytest.mark.parametrize("key", ["edge", None])
def test_a_route_that_is_not_valid_never_goes_unsigned(server, key):
    with gateway(server, key=key) as it:
        first, second = it.establish("down").export(
            transit(V4), transit(V4, NOT_VALID), transit(V6, NOT_VALID)
        )
        assert (first.announced, second.withdrawn) == ([V4], [V4])
        it.comes_to(2, "sent_routes", state="withheld")


def test_a_route_is_signed_when_its_signatures_arrive_and_again_when_they_change(server):
    with gateway(server) as it:
        up, down = it.establish(), it.establish("down")
        [route] = down.export(transit(V4, more=bgp.attribute(0xC0, 99, b"kept")))
        assert bgp.BGPSEC_PATH not in route.attributes
        for path in (signed(V4), signed(V4)):
            up.receive(bgp.announce_signed(path))
            route = down.neighbour.update()
            assert extends(route, path) and route.attributes[99] == b"kept"
        up.receive(bgp.announce_signed(path), bgp.announce_signed(signed(V4, UP)))
        assert (
            down.export() == []
        )  # The same signatures; and then a path that the router has not chosen.


def test_repeats_are_dropped_unless_the_neighbour_asks(server):
    table = [transit(V4), bgp.announce(V6, [LOCAL, 1]), bgp.announce("10.0.0.0/8", [LOCAL, 1])]
    with gateway(server) as it:
        up, down = it.establish(), it.establish("down")
        up.receive(bgp.announce_signed(signed(V4)))
        assert len(down.export(*table, *table)) == 3
        assert down.export(*table, transit(V4, NOT_VALID), bgp.withdraw("10.1.0.0/16")) == []
        down.neighbour.send(refresh := bgp.message(bgp.ROUTE_REFRESH, b"\0\1\0\1"))
        assert down.router.next() == refresh
        assert [each.announced for each in down.export(*table, *table)] == [[V4], ["10.0.0.0/8"]]
        assert len(down.export(bgp.withdraw(V4), table[0])) == 2
        up.receive(bgp.withdraw(V4))
        assert down.export(table[0]) == []
        down.neighbour.send(refresh)
        assert down.router.next() == refresh
        assert down.export(table[0])[0].ases == [LOCAL, UP.asn, FAR.asn]
        down.router.send(bgp.message(bgp.ROUTE_REFRESH, b"\0\1\1\1"), refresh)
        assert down.neighbour.next() == refresh


@pytest.mark.parametrize(("extended", "hops"), [([], 40), ([bgp.EXTENDED], 654)])
def test_a_route_that_outgrows_the_message_is_withdrawn(server, extended, hops):
    path = SignedPath()
    for key in [FAR] * (hops - 1) + [UP]:
        path = path.extended(key, LOCAL, signature=bytes(72))
    with gateway(server) as it:
        up, down = (
            it.establish(name, bgp.BGPSEC + extended, bgp.PLAIN + extended)
            for name in ("up", "down")
        )
        [route] = up.receive(bgp.announce_signed(path))
        down.export(bgp.announce(V4, [LOCAL, 1]))
        [route] = down.export(bgp.announce(V4, [LOCAL, *route.ases], bgp.large(*marks(VALID))))
        assert route.withdrawn == [V4]
        it.logs(f"withheld {V4}: it would not fit")


def test_a_route_that_fits_again_goes_out_again(server):
    short, long = (
        SignedPath().extended(FAR, UP.asn, signature=b"x" * size).extended(UP, LOCAL)
        for size in (70, 65300)
    )
    with gateway(server) as it:
        up, down = (
            it.establish(name, [*bgp.BGPSEC, bgp.EXTENDED], [*bgp.PLAIN, bgp.EXTENDED])
            for name in ("up", "down")
        )
        up.receive(bgp.announce_signed(short))
        down.export(transit(V4, NOT_VALID))
        up.receive(bgp.announce_signed(long))
        assert down.neighbour.update().withdrawn == [V4]
        up.receive(bgp.announce_signed(short))
        assert extends(down.neighbour.update(), short)


def test_a_gateway_on_another_host_sets_next_hops_and_removes_link_local_ones(server):
    both = bgp.HOPS[2] + bytes.fromhex("fe80").ljust(16, b"\1")
    with gateway(server, down={"next_hop": "198.51.100.9"}) as it:
        up, down = it.establish(), it.establish("down")
        assert up.receive(bgp.announce(V6, [UP.asn], next_hop=both))[0].next_hop == both
        assert down.receive(bgp.announce(V6, [DOWN.asn], next_hop=both))[0].next_hop == bgp.HOPS[2]
        routes = down.export(bgp.announce(V4, [LOCAL]), bgp.announce(V6, [LOCAL], next_hop=both))
        assert [each.next_hop for each in routes] == [bytes([198, 51, 100, 9]), bgp.HOPS[2]]


def test_sighup_applies_a_new_list_and_a_new_key_in_an_open_session(folder):
    with key_server(folder) as server, gateway(server.target) as it:
        down = it.establish("down")
        down.export(own := bgp.announce(V4, [LOCAL]))
        it.settings["originate"] = [V4]
        it.reload()
        assert [down.router.next(bgp.ROUTE_REFRESH)[20] for _ in range(2)] == [1, 2]
        assert originated(*down.export(own), V4, key=EDGE)
        (folder / "keys" / f"next.as{LOCAL}.pem").write_bytes((new := Key(LOCAL)).pem)
        server.process.send_signal(signal.SIGHUP)
        wait_for(lambda: server.metric("pathseal_stored_keys") == 2, "the new key")
        it.settings["key"] = "next"
        it.reload()
        assert originated(down.neighbour.update(), V4, key=new)
        it.settings |= {"key": "edge", "originate": []}
        it.reload()
        assert [each.ases for each in down.export(own)] == [[LOCAL]]
