"""Signing and validation of paths, beside an independent reading of RFC 8205."""

import dataclasses
import json

import pytest
from grpc import StatusCode
from pathseal.v1 import bgpsec_pb2 as pb

from tests.e2e.harness import fails, public_data, serve
from tests.e2e.oracle import Key, SignedPath, update_of, write_router_keys

ORIGIN, PEER, LOCAL = Key(64496), Key(65536), Key(65537)
SESSION = {"local_as": LOCAL.asn, "peer_as": PEER.asn}
IPV6 = SignedPath(2, bytes.fromhex("2020010db8"))
SENT = SignedPath().extended(ORIGIN, PEER.asn)
RECEIVED = SENT.extended(PEER, LOCAL.asn)
CONFED_SEGMENT = 0x80


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    keys = write_router_keys(tmp_path_factory.mktemp("rpki") / "keys.json", [ORIGIN, PEER, LOCAL])
    with serve("--router-keys", keys) as server:
        yield server


def validate(server, *routes, session=SESSION):
    request = pb.ValidatePathsRequest(session=session, routes=routes)
    return server.bgpsec.ValidatePaths(request).results


def state(result):
    return pb.PathState.Name(result.state).removeprefix("PATH_STATE_")


def test_every_state_in_one_batch(server):
    as_path = b"\x40\1\1\0" + b"\x40\2\6\2\1\0\1\0\0" + b"\x40\3\4\xc0\0\2\1"
    cases = [
        (RECEIVED.route(), "VALID"),
        (IPV6.extended(PEER, LOCAL.asn).route(), "VALID"),
        (pb.Route(update=RECEIVED.update()), "VALID"),
        (pb.Route(update=RECEIVED.update(path_id=b"\0\0\0\7"), add_path=True), "VALID"),
        (dataclasses.replace(RECEIVED, nlri=b"\x08\x0a").route(), "NOT_VALID"),
        (RECEIVED.route(safi=2), "NOT_VALID"),
        (pb.Route(update=update_of(as_path, RECEIVED.nlri)), "UNSIGNED"),
        (pb.Route(update=RECEIVED.update()[:-1]), "MALFORMED"),
        (pb.Route(update=update_of(b"")), "NO_ROUTE"),
        (RECEIVED.route(update=RECEIVED.update()), "ERROR"),
    ]
    results = validate(server, *(route for route, _ in cases))
    assert [state(each) for each in results] == [wanted for _, wanted in cases]
    assert all(bool(each.detail) == (state(each) != "VALID") for each in results)


def test_the_newest_failing_hop_is_named(server):
    misdirected = SignedPath().extended(ORIGIN, 1).extended(PEER, LOCAL.asn)
    unknown = SignedPath().extended(Key(ORIGIN.asn), PEER.asn)
    paths = [misdirected, unknown.extended(PEER, LOCAL.asn), unknown.extended(PEER, 1)]
    results = validate(server, *(path.route() for path in paths))
    assert [(each.fault, each.failing_as) for each in results] == [
        (pb.PATH_FAULT_BAD_SIGNATURE, ORIGIN.asn),
        (pb.PATH_FAULT_KEY_NOT_FOUND, ORIGIN.asn),
        (pb.PATH_FAULT_BAD_SIGNATURE, PEER.asn),
    ]


@pytest.mark.parametrize(
    ("path", "session", "allowance"),
    [
        (RECEIVED, SESSION | {"peer_as": 1}, {"skip_peer_check": True}),
        (SENT.extended(PEER, LOCAL.asn, pcount=0), SESSION, {"allow_pcount_zero": True}),
        (
            SENT.extended(PEER, LOCAL.asn, flags=CONFED_SEGMENT),
            SESSION,
            {"peer_in_confederation": True},
        ),
        (SENT.extended(PEER, 64500), SESSION, {"confederation_id": 64500}),
        (
            SignedPath().extended(LOCAL, PEER.asn).extended(PEER, LOCAL.asn),
            SESSION,
            {"allow_own_as": 1},
        ),
    ],
)
def test_each_field_of_a_session_counts(server, path, session, allowance):
    routes = [path.route(), path.route(session=session | allowance)]
    strict, allowed = validate(server, *routes, session=session)
    assert state(strict) in ("MALFORMED", "NOT_VALID")
    assert state(allowed) == "VALID", allowed.detail


def test_a_session_needs_both_ases(server):
    for missing in SESSION:
        with fails(StatusCode.INVALID_ARGUMENT, missing):
            validate(server, RECEIVED.route(), session=SESSION | {missing: 0})


def test_each_route_is_signed_for_each_target(server):
    paths = [SignedPath(), IPV6, RECEIVED]
    unsigned = pb.Route(afi=1, nlri=RECEIVED.nlri)
    targets = [{"asn": 1}, {"asn": 2, "pcount": 3}, {"asn": 3, "pcount": 0}]
    request = pb.SignPathsRequest(
        key_name=LOCAL.store(server),
        routes=[*(path.route() for path in paths), unsigned],
        targets=targets,
    )
    response = server.bgpsec.SignPaths(request)
    values = iter(response.bgpsec_paths)
    for path in paths:
        for target in targets:
            assert path.is_extended_by(next(values), LOCAL, target["asn"], target.get("pcount", 1))
    assert list(values) == [b""] * 3
    assert [error.index for error in response.errors] == [9, 10, 11]
    assert "originate" in response.errors[0].message


def test_signing_within_a_confederation_with_a_fixed_nonce(server):
    request = pb.SignPathsRequest(
        key_name=LOCAL.store(server),
        routes=[SignedPath().route()] * 2,
        targets=[{"asn": 1, "in_confederation": True}],
        nonce_source="NONCE_SOURCE_DETERMINISTIC",
    )
    first, second = server.bgpsec.SignPaths(request).bgpsec_paths
    assert first == second
    assert SignedPath().is_extended_by(first, LOCAL, 1, flags=CONFED_SEGMENT)


def test_a_response_that_cannot_fit_is_refused_before_signing(server):
    long = SignedPath()
    for _ in range(100):
        long = long.extended(ORIGIN, 1, signature=bytes(70))
    name, signed = LOCAL.store(server), {"operation": "path_sign", "result": "ok"}
    before = server.metric("pathseal_operations_total", **signed)
    for route, count in [(SignedPath().route(), 257), (long.route(), 64)]:
        request = pb.SignPathsRequest(
            key_name=name, routes=[route] * count, targets=[{"asn": 1}] * count
        )
        with fails(StatusCode.INVALID_ARGUMENT):
            server.bgpsec.SignPaths(request)
    assert server.metric("pathseal_operations_total", **signed) == before


def test_streams_survive_a_bad_batch(server):
    good = {"session": SESSION, "routes": [RECEIVED.route()] * 500}
    bad, after = server.bgpsec.StreamValidatePaths(
        pb.StreamValidatePathsRequest(batch=each) for each in (good | {"session": {}}, good)
    )
    assert bad.error.code == StatusCode.INVALID_ARGUMENT.value[0]
    assert [state(each) for each in after.batch.results] == ["VALID"] * 500

    good = {"key_name": LOCAL.store(server), "routes": [RECEIVED.route()], "targets": [{"asn": 1}]}
    bad, after = server.bgpsec.StreamSignPaths(
        pb.StreamSignPathsRequest(batch=each) for each in (good | {"key_name": "nobody"}, good)
    )
    assert bad.error.code == StatusCode.NOT_FOUND.value[0]
    assert RECEIVED.is_extended_by(after.batch.bgpsec_paths[0], LOCAL, 1)


def test_the_examples_of_rfc_8608():
    updates = json.loads(public_data("rfc8608.json").read_text())["updates"]
    routes = [{"update": bytes.fromhex(u["update_hex"])} for u in updates if u["attr_type"] == 33]
    with serve("--router-keys", public_data("router-keys/rfc8608.rpki-client.json")) as server:
        assert [state(each) for each in validate(server, *routes)] == ["VALID", "VALID"]
