"""Every curve through every RPC, beside the `openssl` command."""

import functools
import json
import re
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from grpc import StatusCode
from pathseal.v1 import bgpsec_pb2, keys_pb2
from pathseal.v1 import crypto_pb2 as pb
from pathseal.v1.common_pb2 import KeyRef, PublicKey

from tests.e2e.harness import fails, public_data, serve, short_folder, wait_for
from tests.e2e.openssl import OpenSslKey, openssl, verifies
from tests.e2e.oracle import Key, SignedPath

INVALID_ARGUMENT, PRECONDITION = StatusCode.INVALID_ARGUMENT, StatusCode.FAILED_PRECONDITION
# The manual's table: name, aliases, bits of security.
MANUAL = re.findall(
    r"^\| `(\S+)` \|(.*?)\| (\d+)(, weak)? \|", Path("docs/curves.md").read_text(), re.M
)
CURVES = [row[0] for row in MANUAL]
WEAK = [row[0] for row in MANUAL if row[3]]
MESSAGE = b"sample"
key_on = functools.cache(OpenSslKey)


@pytest.fixture(scope="module")
def server():
    with serve("--allow-weak-curves") as server:
        yield server


@pytest.fixture
def pooling_server():
    """One for each curve, since the usual RLIMIT_MEMLOCK has room for one pool."""
    with serve("--allow-weak-curves", "--pooled-nonces") as server:
        yield server


def inline(spki):
    return KeyRef(public_key=PublicKey(data=spki))


def create(server, name, curve, purpose="KEY_PURPOSE_SIGN"):
    request = keys_pb2.CreateKeyRequest(name=name.lower(), curve=curve, purpose=purpose)
    return server.keys.CreateKey(request)


def store(server, name, data, purpose="KEY_PURPOSE_UNSPECIFIED"):
    request = keys_pb2.ImportKeyRequest(name=name.lower(), data=data, purpose=purpose)
    return server.keys.ImportKey(request)


def sign(server, name, **options):
    request = pb.SignRequest(key_name=name, message=MESSAGE, options=options)
    return server.crypto.Sign(request).signature


def verify(server, spki, signature, **options):
    given = {"message": MESSAGE, "signature": signature, "options": options}
    return server.crypto.Verify(pb.VerifyRequest(key=inline(spki), **given))


def test_the_manual_lists_the_curves_of_the_server(server):
    curves = server.crypto.GetServerInfo(pb.GetServerInfoRequest()).curves
    assert {c.name: (list(c.aliases), c.security_bits, c.security_bits < 112) for c in curves} == {
        name: (re.findall(r"`(.*?)`", aliases), int(bits), bool(weak))
        for name, aliases, bits, weak in MANUAL
    }


@pytest.mark.parametrize("curve", CURVES)
def test_signing_from_the_pool_and_verifying_with_a_table(pooling_server, curve):
    server = pooling_server
    key = create(server, f"made-{curve}", curve.upper())
    assert key.curve == curve
    wait_for(lambda: server.metric("pathseal_nonce_pool_depth", curve=curve) > 0, "nonces")
    messages = [b"%d" % i for i in range(40)]
    request = pb.BatchSignRequest(key_name=key.name, items=[{"message": m} for m in messages])
    signatures = server.crypto.BatchSign(request).signatures
    assert verifies(curve, key.public_key, signatures[-1], messages[-1])
    assert not verifies(curve, key.public_key, signatures[-1], messages[0])
    assert server.metric("pathseal_nonce_pool_misses_total", curve=curve) == 0

    items = [{"message": m, "signature": s} for m, s in zip(messages, signatures, strict=True)]
    items[7]["message"] = b"other"
    hits = server.metric("pathseal_table_hits_total")
    request = pb.BatchVerifyRequest(keys=[KeyRef(name=key.name)], items=items)
    verdicts = server.crypto.BatchVerify(request).verdicts
    assert [i for i, verdict in enumerate(verdicts) if verdict != pb.VERDICT_VALID] == [7]
    assert server.metric("pathseal_table_hits_total") == hits + len(items)


@pytest.mark.parametrize("curve", CURVES)
def test_openssls_key_files_import(server, curve):
    key = key_on(curve)
    compressed = openssl("ec", "-pubout", "-conv_form", "compressed", stdin=key.pem)
    for i, data in enumerate([key.pem, openssl("ec", stdin=key.pem), compressed]):
        assert store(server, f"read-{i}-{curve}", data).public_key == key.spki


def test_a_batch_mixes_curves(server):
    keys = [key_on(curve) for curve in CURVES]
    signatures = [key.sign(MESSAGE, b"someone") for key in keys]
    items = [
        pb.VerifyItem(key_index=i, message=MESSAGE if turn % 3 else b"", signature=signatures[i])
        for turn in range(30)
        for i in range(len(keys))
    ]
    request = pb.BatchVerifyRequest(
        keys=[inline(key.spki) for key in keys], items=items, options={"sm2_id": b"someone"}
    )
    verdicts = server.crypto.BatchVerify(request).verdicts
    assert verdicts == [pb.VERDICT_VALID if item.message else pb.VERDICT_INVALID for item in items]


@pytest.mark.parametrize("cofactor", [False, True])
def test_ecdh_with_peers_on_every_curve(server, cofactor):
    # OpenSSL has no plain ECDH for SM2 keys; the differential tests cover it.
    keys = [key_on(curve) for curve in CURVES if curve != "SM2"]
    peers = [PublicKey(data=key.spki) for key in keys] * 3 + [PublicKey(data=b"junk")]
    response = server.crypto.BatchEcdh(pb.BatchEcdhRequest(peers=peers[::-1], cofactor=cofactor))
    assert [error.index for error in response.errors] == [0]
    for key, result in zip(keys, response.results[::-1], strict=False):
        assert result.shared_secret == key.agree(result.ephemeral_public_key, cofactor), key.curve


def test_both_sides_agree_on_sm2(server):
    one, other = (create(server, name, "SM2", "KEY_PURPOSE_ECDH") for name in ("one", "other"))
    secrets = {
        server.crypto.Ecdh(
            pb.EcdhRequest(key_name=a.name, peer={"data": b.public_key})
        ).shared_secret
        for a, b in [(one, other), (other, one)]
    }
    assert [len(secret) for secret in secrets] == [32]


def test_weak_curves_verify_but_hold_private_keys_only_with_the_flag():
    with short_folder() as state:
        with serve("--allow-weak-curves", state_dir=state) as server:
            kept = create(server, "kept", "P-192")
        with serve(state_dir=state) as server:
            with fails(PRECONDITION, "--allow-weak-curves"):
                sign(server, kept.name)
            for key in map(key_on, WEAK):
                assert verify(server, key.spki, key.sign(MESSAGE)).valid
                assert store(server, key.curve, key.spki).purpose == keys_pb2.KEY_PURPOSE_VERIFY
                with fails(PRECONDITION, "--allow-weak-curves"):
                    create(server, "new", key.curve)
                with fails(PRECONDITION, "--allow-weak-curves"):
                    store(server, "new", key.pem)
                with fails(PRECONDITION, "--allow-weak-curves"):
                    server.crypto.Ecdh(pb.EcdhRequest(peer={"data": key.spki}))
            assert create(server, "strong", "secp224k1").curve == "secp224k1"


def test_keys_on_every_curve_survive_a_restart():
    with short_folder() as state:
        with serve("--allow-weak-curves", state_dir=state) as server:
            made = [create(server, curve, curve, "KEY_PURPOSE_ECDH") for curve in CURVES]
        with serve(state_dir=state) as server:
            assert [server.keys.GetKey(keys_pb2.GetKeyRequest(name=k.name)) for k in made] == made


def test_sm2_binds_the_signers_id(server):
    key = create(server, "ids", "sm2p256v1")
    for source in ("POOLED", "HEDGED", "DETERMINISTIC"):
        signature = sign(server, key.name, sm2_id=b"alice", nonce_source=f"NONCE_SOURCE_{source}")
        assert verifies("SM2", key.public_key, signature, MESSAGE, b"alice")
    options = [{"sm2_id": b"alice"}, {"sm2_id": b"bobby"}, {}, {"sm2_id": bytes(8192)}]
    items = [{"message": MESSAGE, "signature": signature, "options": each} for each in options]
    request = pb.BatchVerifyRequest(keys=[inline(key.public_key)], items=items)
    assert server.crypto.BatchVerify(request).verdicts == [
        pb.VERDICT_VALID,
        *[pb.VERDICT_INVALID] * 2,
        pb.VERDICT_ERROR,
    ]
    assert "SM2 ID" in verify(server, key.public_key, signature).detail
    longest = {"sm2_id": bytes(8191)}
    assert verify(server, key.public_key, sign(server, key.name, **longest), **longest).valid


def test_sm2_refuses_what_it_cannot_do(server):
    key = create(server, "refusing", "SM2")
    for options, cause in [
        ({"sm2_id": bytes(8192)}, "limit is 8191"),
        ({"hash": "HASH_SHA256"}, "only SM3"),
        ({"low_s": True}, "only one s"),
    ]:
        with fails(INVALID_ARGUMENT, cause):
            sign(server, key.name, **options)
    with fails(INVALID_ARGUMENT, "only one s"):
        verify(server, key.public_key, sign(server, key.name), require_low_s=True)


def test_the_sm2_standards_example(server):
    example = json.loads(public_data("sm2-example.json").read_text())
    x, y, r, s, e = (bytes.fromhex(example[name]) for name in "xyrse")
    message = example["message"].encode()
    key = KeyRef(public_key=PublicKey(data=b"\4" + x + y, curve="SM2"))
    options = {"encoding": "SIGNATURE_ENCODING_P1363", "sm2_id": example["id"].encode()}
    for given in ({"message": message}, {"digest": e}):
        request = pb.VerifyRequest(key=key, signature=r + s, options=options, **given)
        assert server.crypto.Verify(request).valid


def test_one_scalar_on_two_curves_gets_no_deterministic_nonce(server):
    def store_on_secp256k1(name, scalar):
        key = ec.derive_private_key(scalar, ec.SECP256K1())
        data = key.private_bytes(Encoding.DER, PrivateFormat.PKCS8, NoEncryption())
        return store(server, name, data)

    key, derived = Key(), {"nonce_source": "NONCE_SOURCE_DETERMINISTIC"}
    name, router = key.store(server), key.for_as(64496).store(server)
    store_on_secp256k1("neighbour", int.from_bytes(key.scalar) ^ 1)
    signature = sign(server, name, **derived)

    twin = store_on_secp256k1("twin", int.from_bytes(key.scalar))
    for each in (name, twin.name):
        with fails(PRECONDITION, "another curve"):
            sign(server, each, **derived)
    paths = {"key_name": router, "routes": [SignedPath().route()], "targets": [{"asn": 1}]}
    with fails(PRECONDITION, "another curve"):
        server.bgpsec.SignPaths(bgpsec_pb2.SignPathsRequest(**paths, **derived))
    assert verify(server, key.spki, sign(server, name, nonce_source="NONCE_SOURCE_HEDGED")).valid

    server.keys.DeleteKey(keys_pb2.DeleteKeyRequest(name=twin.name, ski=twin.ski))
    assert sign(server, name, **derived) == signature
