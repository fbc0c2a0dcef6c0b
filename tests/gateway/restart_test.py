"""Graceful restart, of a neighbour and of the gateway."""

import pytest

from tests.gateway import bgp
from tests.gateway.lab import LOCAL, UP, Session, extends, gateway, signed, transit

V4, V6 = "192.0.2.0/24", "2001:db8::/32"


def with_restart(it, *arguments, **options):
    return it.establish(
        "up", [*bgp.BGPSEC, bgp.graceful(*arguments, **options)], [*bgp.PLAIN, bgp.graceful()]
    )


def is_signed_onward(down, prefix):
    *_, route = down.export(bgp.withdraw(prefix), transit(prefix))
    return bgp.BGPSEC_PATH in route.attributes


def test_stale_routes_are_signed_onward_until_end_of_rib(server):
    with gateway(server) as it:
        up, down = with_restart(it), it.establish("down")
        up.neighbour.send(bgp.announce_signed(path := signed(V4)), bgp.announce_signed(signed(V6)))
        up.neighbour.close()
        assert [up.router.update().announced for _ in range(2)] == [[V4], [V6]]
        assert up.router.farewell() is None
        assert extends(*down.export(transit(V4)), path)
        up = with_restart(it, flags=8)
        assert is_signed_onward(down, V4)
        up.receive(bgp.END_OF_RIB[1])
        assert not is_signed_onward(down, V4) and is_signed_onward(down, V6)


@pytest.mark.parametrize(
    "end", ["time", "notification", "no forwarding", "second fall", "no capability"]
)
def test_stale_routes_go_when_the_routers_do(server, end):
    with gateway(server) as it:
        up = (
            it.establish()
            if end == "no capability"
            else with_restart(it, 1 if end == "time" else 600)
        )
        up.receive(bgp.announce_signed(signed(V4)))
        it.comes_to(1, "received_routes", verdict="valid")
        if end == "notification":
            up.neighbour.send(bgp.message(bgp.NOTIFICATION, b"\6\4"))
        up.neighbour.close()
        up.router.farewell()
        if end == "no forwarding":
            with_restart(it, forwarding=0)
        if end == "second fall":
            with_restart(it).neighbour.close()
        it.comes_to(0, "received_routes", verdict="valid")
        assert not is_signed_onward(it.establish("down"), V4)


def test_a_new_connection_replaces_that_of_a_neighbour_that_has_restarted(server):
    with gateway(server) as it:
        old = with_restart(it)
        old.receive(bgp.announce_signed(signed(V4)))
        neighbour = it.dial("up", "neighbour")
        neighbour.send(bgp.open_message(UP.asn, [*bgp.BGPSEC, bgp.graceful(flags=8)]))
        assert (old.neighbour.farewell(), old.router.farewell()) == (None, None)
        router = it.dial("up", "router")
        router.send(bgp.open_message(LOCAL, [*bgp.PLAIN, bgp.graceful()]))
        assert bgp.graceful(flags=8) in Session(UP.asn, router, neighbour).routers_open.capabilities
        assert is_signed_onward(it.establish("down"), V4)


def test_after_its_start_it_vouches_for_the_forwarding_of_a_side_that_has_not_restarted(server):
    with gateway(server) as it:
        for sent, seen in [({}, 0x80), ({}, 0), ({"flags": 8}, 0)]:
            if sent:
                it.stop()
                it.start()
            up = with_restart(it, forwarding=0, **sent)
            assert bgp.graceful(forwarding=seen, **sent) in up.routers_open.capabilities
            up.neighbour.close()
            up.router.farewell()
