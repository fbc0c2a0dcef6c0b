"""Known hops, as a router sees them."""

import signal

from pathseal.v1 import bgpsec_pb2, crypto_pb2

from tests.e2e.harness import serve, wait_for
from tests.e2e.oracle import Key, SignedPath, write_router_keys

ORIGIN, PEER, OTHER_PEER = Key(64496), Key(64497), Key(64498)
VALID, NOT_VALID = bgpsec_pb2.PATH_STATE_VALID, bgpsec_pb2.PATH_STATE_NOT_VALID


def validate(server, *paths):
    session = {"local_as": 1, "skip_peer_check": True}
    request = bgpsec_pb2.ValidatePathsRequest(session=session, routes=[p.route() for p in paths])
    return [(each.state, each.failing_as) for each in server.bgpsec.ValidatePaths(request).results]


def verifications(server):
    return sum(server.metric(f"pathseal_table_{kind}_total") for kind in ("hits", "misses"))


def test_a_hop_is_verified_once_until_its_key_is_withdrawn(tmp_path):
    keys = write_router_keys(tmp_path / "keys", [ORIGIN, PEER, OTHER_PEER])
    older = SignedPath().extended(ORIGIN, PEER.asn).extended(PEER, OTHER_PEER.asn)
    paths = [older.extended(OTHER_PEER, 1), older.extended(OTHER_PEER, 1)]
    with serve("--router-keys", keys) as server:
        for _ in range(2):
            assert validate(server, *paths) == [(VALID, 0)] * 2
        assert verifications(server) == 4
        counts = {"hits_total": 8, "misses_total": 4, "hops": 4, "limit_bytes": 256 << 20}
        assert {name: server.metric(f"pathseal_hop_cache_{name}") for name in counts} == counts
        assert server.metric("pathseal_path_hops_total", result="valid") == 12

        signed = SignedPath().to_be_signed(older.hops[0], PEER.asn)
        request = {"key": ORIGIN.ref, "message": signed, "signature": older.signatures[0][22:]}
        assert server.crypto.Verify(crypto_pb2.VerifyRequest(**request)).valid
        assert verifications(server) == 5

        write_router_keys(keys, [PEER, OTHER_PEER])
        server.process.send_signal(signal.SIGHUP)
        wait_for(lambda: server.metric("pathseal_router_keys") == 2, "the withdrawal")
        assert validate(server, paths[0]) == [(NOT_VALID, ORIGIN.asn)]


def test_batches_that_share_hops_side_by_side_each_get_their_own_verdicts(tmp_path):
    paths = [
        SignedPath(1, b"\x10" + i.to_bytes(2)).extended(ORIGIN, 1 + (i % 9 == 0))
        for i in range(900)
    ]
    session = {"local_as": 1, "skip_peer_check": True}
    with serve("--router-keys", write_router_keys(tmp_path / "keys", [ORIGIN])) as server:
        orders = [range(900), range(899, -1, -1), range(300, 900), range(0, 600)]
        batches = [
            {"session": session, "routes": [paths[i].route() for i in order]} for order in orders
        ]
        requests = [bgpsec_pb2.StreamValidatePathsRequest(batch=batch) for batch in batches]
        for order, answer in zip(
            orders, server.bgpsec.StreamValidatePaths(iter(requests)), strict=True
        ):
            assert [each.state == VALID for each in answer.batch.results] == [
                i % 9 != 0 for i in order
            ]


def test_zero_turns_it_off(tmp_path):
    path = SignedPath().extended(ORIGIN, 1)
    keys = write_router_keys(tmp_path / "keys", [ORIGIN])
    with serve("--router-keys", keys, "--hop-cache", "0") as server:
        assert validate(server, path, path) == validate(server, path, path) == [(VALID, 0)] * 2
        assert (verifications(server), server.metric("pathseal_hop_cache_hops")) == (4, 0)
