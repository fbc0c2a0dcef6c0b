"""The server's own protobuf reader beside the real library's."""

import random

import grpc
import pytest
from google.protobuf.message import DecodeError
from google.protobuf.message_factory import GetMessageClass
from grpc import StatusCode
from pathseal.v1 import bgpsec_pb2, crypto_pb2, keys_pb2

from tests.e2e.harness import METHODS, serve
from tests.e2e.oracle import Key, SignedPath, write_router_keys
from tests.e2e.wire import nested, varint

KEY, ROUTER = Key(), Key(64496)
MAX_ITEMS = 65536
BAD_ARGUMENT = StatusCode.INVALID_ARGUMENT.value[0]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    keys = write_router_keys(tmp_path_factory.mktemp("rpki") / "keys.json", [ROUTER])
    with serve("--router-keys", keys) as server:
        for name, key, purpose in [("s", KEY, "SIGN"), ("e", KEY, "ECDH"), ("r", ROUTER, "BGPSEC")]:
            server.keys.ImportKey(
                keys_pb2.ImportKeyRequest(
                    name=name, data=key.pkcs8, purpose=f"KEY_PURPOSE_{purpose}", asn=key.asn
                )
            )
        yield server


def answer(server, method, request):
    """The status code and the response of a call with these bytes. A stream's error is its code."""
    try:
        response = server.call(METHODS[method], request)
    except grpc.RpcError as error:
        return error.code().value[0], None
    if method.startswith("Stream") and response.HasField("error"):
        return response.error.code, None
    return 0, response


def variants():
    """For each RPC that takes batches or items, requests whose fields are worth mixing."""
    fixed = {"nonce_source": "NONCE_SOURCE_DETERMINISTIC"}
    inputs = [{"message": b"m"}, {"digest": bytes(32)}, {"message": b""}]
    sign_options = [fixed, fixed | {"low_s": True, "encoding": 2}, fixed | {"hash": 2}]
    verify_options = [{}, {"require_low_s": True, "encoding": 1}, {"hash": 2, "sm2_id": b"x"}]
    peers = [KEY.inline, {"data": ROUTER.point, "curve": "P-256"}, {"curve": "P-255"}]
    keys = [{"name": "s"}, *({"public_key": peer} for peer in peers)]
    signed = {"signature": KEY.sign(b"m")}
    items = [signed | i | {"options": o} for i in inputs for o in (None, *verify_options)]
    sessions = [{"local_as": 1, "peer_as": ROUTER.asn}, {"local_as": 2, "skip_peer_check": True}]
    path = SignedPath().extended(ROUTER, 1)
    routes = [path.route(), path.route(session=sessions[1]), {"update": path.update()}]
    targets = [{"asn": 5}, {"asn": 6, "pcount": 0}]
    unary = {
        "Sign": [{"key_name": "s", "options": o} | i for i in inputs for o in sign_options],
        "BatchSign": [{"key_name": "s", "items": inputs, "options": o} for o in sign_options],
        "Verify": [item | {"key": key} for item in items for key in keys],
        "BatchVerify": [
            {"keys": keys[n:], "items": [item | {"key_index": n} for item in items], "options": o}
            for n, o in enumerate(verify_options)
        ],
        "Ecdh": [{"key_name": "e", "peer": peer, "cofactor": True} for peer in peers],
        "BatchEcdh": [{"key_name": "e", "peers": peers}],
        "ValidatePaths": [{"session": session, "routes": routes} for session in sessions],
        "SignPaths": [{"key_name": "r", "routes": routes, "targets": targets} | fixed],
    }
    return unary | {
        "Stream" + name.removeprefix("Batch"): [{"batch": batch} for batch in unary[name]]
        for name in ("BatchSign", "BatchVerify", "ValidatePaths", "SignPaths")
    }


VARIANTS = variants()


def stray_field(rng):
    """A field of any wire type, whose number may or may not be the message's."""
    number = rng.choice([rng.randint(1, 9), 1000, 2**29 - 1])
    kind, value = rng.choice(
        [
            (0, varint(rng.choice([0, 1, 2**32, 2**32 + 1, 2**64 - 1]))),
            (1, rng.randbytes(8)),
            (2, b"\0"),
            (2, b"\2\x08\1"),
            (2, b"\1\xff"),
            (3, nested(1, b"in a group") + varint(number << 3 | 4)),
            (5, rng.randbytes(4)),
        ]
    )
    return varint(number << 3 | kind) + value


def encode_oddly(rng, message):
    """Shuffled, with stray fields, padded varints and submessages in two parts."""
    parts = [stray_field(rng)] if rng.random() < 0.1 else []
    for field, value in message.ListFields():
        if not field.message_type:
            parts.append(type(message)(**{field.name: value}).SerializeToString())
            continue
        for each in value if field.is_repeated else [value]:
            for _ in range(rng.choice([1, 1, 2])):
                content = encode_oddly(rng, each)
                tag = varint(field.number << 3 | 2, rng.choice([0, 0, 2]))
                parts.append(tag + varint(len(content), rng.choice([0, 0, 2])) + content)
    rng.shuffle(parts)
    return b"".join(parts)


def is_random(request):
    """Whether the answer depends on fresh randomness."""
    request = getattr(request, "batch", request)
    if "Ecdh" in request.DESCRIPTOR.name:
        return not request.key_name
    return getattr(getattr(request, "options", request), "nonce_source", 3) != 3


@pytest.mark.parametrize("method", VARIANTS)
def test_any_encoding_means_what_the_library_says(server, method):
    rng = random.Random(method)
    request_class = GetMessageClass(METHODS[method].input_type)
    compared = refused = 0
    for _ in range(250):
        merged = rng.choices(VARIANTS[method], k=rng.choice([1, 2]))
        raw = bytearray(b"".join(encode_oddly(rng, request_class(**each)) for each in merged))
        if rng.random() < 0.15:
            del raw[rng.randrange(len(raw)) :]
        elif rng.random() < 0.15:
            raw[rng.randrange(len(raw))] ^= 1 << rng.randrange(8)

        code, response = answer(server, method, bytes(raw))
        try:
            request = request_class.FromString(bytes(raw))
        except DecodeError:
            assert code == BAD_ARGUMENT, raw.hex()
            refused += 1
            continue
        request.DiscardUnknownFields()
        plain_code, plain_response = answer(server, method, request.SerializeToString())
        assert code == plain_code, raw.hex()
        if code == 0 and not is_random(request):
            assert response == plain_response, raw.hex()
            compared += 1
    assert compared > 30 and refused > 10


def test_groups_cannot_nest_without_end(server):
    assert answer(server, "Verify", b"\x0b" * (1 << 20)) == (BAD_ARGUMENT, None)


def test_the_largest_batch_lists_its_first_errors(server):
    response = server.crypto.BatchVerify(crypto_pb2.BatchVerifyRequest(items=[{}] * MAX_ITEMS))
    assert response.verdicts == [crypto_pb2.VERDICT_ERROR] * MAX_ITEMS
    assert [error.index for error in response.errors] == list(range(1024))
    request = bgpsec_pb2.ValidatePathsRequest(
        session={"local_as": 1, "peer_as": 2}, routes=[{}] * MAX_ITEMS
    )
    assert len(server.bgpsec.ValidatePaths(request).results) == MAX_ITEMS
