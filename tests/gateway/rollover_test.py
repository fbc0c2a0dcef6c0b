"""A router key is rolled over while its routes stand (RFC 8634)."""

import time

import grpc
from pathseal.v1 import bgpsec_pb2, keys_pb2

from tests.e2e.harness import serve, wait_for
from tests.e2e.oracle import Key, SignedPath, write_router_keys
from tests.gateway import bgp
from tests.gateway.lab import DOWN, EDGE, FAR, LOCAL, UP, extends, gateway, signed, transit

OWN = [f"10.0.{i}.0/24" for i in range(199)]
PASSING, RATE = "192.0.2.0/24", 100


def test_downstream_no_route_is_ever_not_valid(folder):
    new, others = Key(LOCAL), [UP, FAR]
    feed = write_router_keys(folder / "feed.json", [EDGE, *others])
    with (
        serve("--router-keys", feed, "--staging-period", "2") as server,
        serve("--router-keys", feed) as downstream,
    ):
        name, held = EDGE.store(server), {}

        def publish(*own):
            write_router_keys(feed, [*own, *others])
            wait_for(lambda: downstream.metric("pathseal_router_keys") == len(own) + 2, "the RPKI")

        def hold(*updates):
            """The neighbour takes these, and validates its whole table."""
            for update in updates:
                [prefix] = update.announced
                afi, nlri = bgp.nlri(prefix)
                held[prefix] = {
                    "afi": afi,
                    "nlri": nlri,
                    "bgpsec_path": update.attributes[bgp.BGPSEC_PATH],
                }
            request = bgpsec_pb2.ValidatePathsRequest(
                session={"local_as": DOWN.asn, "peer_as": LOCAL}, routes=held.values()
            )
            states = [result.state for result in downstream.bgpsec.ValidatePaths(request).results]
            assert states == [bgpsec_pb2.PATH_STATE_VALID] * 200

        def activates():
            try:
                return server.keys.ActivateKey(keys_pb2.ActivateKeyRequest(name=name))
            except grpc.RpcError as error:
                assert "is not ready" in error.details()
                return None

        with gateway(
            server.target, key=name, originate=["10.0.0.0/16-24"], rollover_rate=RATE
        ) as it:
            up, down, path = it.establish("up"), it.establish("down"), signed(PASSING)
            up.receive(path.update())
            hold(*down.export(bgp.announce(" ".join(OWN), [LOCAL]), transit(PASSING)))

            server.keys.RotateKey(keys_pb2.RotateKeyRequest(name=name, data=new.pkcs8))
            assert not activates() and down.export() == []
            published = time.time()
            publish(EDGE, new)
            wait_for(activates, "the staging period")
            assert time.time() - published >= 2

            for _ in range(200):
                hold(update := down.neighbour.update())
                [prefix] = update.announced
                assert extends(
                    update, path if prefix == PASSING else SignedPath(*bgp.nlri(prefix)), new
                )
            assert time.time() - published >= 2 + 200 / RATE - 0.4
            it.comes_to(1, "key_info", ski=new.ski.hex())
            it.comes_to(0, "rollover_routes", session="down")

            server.keys.RetireKey(keys_pb2.RetireKeyRequest(name=name, ski=EDGE.ski))
            publish(new)
            assert down.export() == []
            hold()
            it.comes_to(0, "session_falls_total")


def test_routes_that_cannot_be_signed_again_go_on_counting(folder):
    feed = write_router_keys(folder / "feed.json", [EDGE, UP, FAR])
    with serve("--router-keys", feed) as server:
        name = EDGE.store(server)
        with gateway(server.target, key=name, originate=OWN) as it:
            down = it.establish("down")
            assert len(down.export(bgp.announce(" ".join(OWN[:5]), [LOCAL]))) == 5
            server.keys.DisableKey(keys_pb2.DisableKeyRequest(name=name))
            server.keys.RotateKey(keys_pb2.RotateKeyRequest(name=name))
            server.keys.ActivateKey(keys_pb2.ActivateKeyRequest(name=name, force=True))
            it.comes_to(0, "server_up", work="sign")
            it.comes_to(5, "rollover_routes", session="down")
            server.keys.EnableKey(keys_pb2.EnableKeyRequest(name=name))
            it.comes_to(0, "rollover_routes", session="down")
