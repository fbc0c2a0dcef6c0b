"""CryptoService beside OpenSSL."""

import hashlib
import itertools
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.asymmetric.utils import (
    decode_dss_signature,
    encode_dss_signature,
)
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from grpc import StatusCode
from pathseal.v1 import crypto_pb2 as pb
from pathseal.v1.common_pb2 import KeyRef, PublicKey

from tests.e2e.harness import fails, refusal, serve, short_folder, wait_for
from tests.e2e.oracle import SHA256, Key, N, P, verifies

INVALID_ARGUMENT = StatusCode.INVALID_ARGUMENT
BAD_ARGUMENT = INVALID_ARGUMENT.value[0]
P1363 = {"encoding": "SIGNATURE_ENCODING_P1363"}
KEY = Key()
MESSAGE = b"sample"
SIGNATURE = KEY.sign(MESSAGE)
R, S = decode_dss_signature(SIGNATURE)


@pytest.fixture(scope="module")
def server():
    with serve() as server:
        yield server


@pytest.fixture(scope="module")
def name(server):
    return KEY.store(server)


def verify(server, signature=SIGNATURE, key=KEY.ref, message=MESSAGE, **options):
    request = pb.VerifyRequest(key=key, message=message, signature=signature, options=options)
    return server.crypto.Verify(request)


def sign(server, name, **options):
    return server.crypto.Sign(pb.SignRequest(key_name=name, message=MESSAGE, options=options))


def sign_batch(name, count, **options):
    items = [pb.SignItem(message=b"%d" % i) for i in range(count)]
    return pb.BatchSignRequest(key_name=name, items=items, options=options)


@pytest.mark.parametrize("algorithm", [hashes.SHA224(), SHA256, hashes.SHA384(), hashes.SHA512()])
def test_each_hash_with_messages_and_digests(server, name, algorithm):
    options = {"hash": f"HASH_{algorithm.name.upper()}"}
    for message in (b"", MESSAGE, bytes(1 << 20)):
        digest = hashlib.new(algorithm.name, message).digest()
        for given in ({"message": message}, {"digest": digest}):
            signed = server.crypto.Sign(pb.SignRequest(key_name=name, options=options, **given))
            assert verifies(KEY.spki, signed.signature, message, algorithm)
            assert signed.ski == KEY.ski
            theirs = KEY.sign(message, algorithm)
            request = pb.VerifyRequest(key=KEY.ref, signature=theirs, options=options, **given)
            assert server.crypto.Verify(request) == pb.VerifyResponse(
                verdict=pb.VERDICT_VALID, valid=True
            )


def test_sha1_only_verifies(server, name):
    assert verify(server, KEY.sign(MESSAGE, hashes.SHA1()), hash="HASH_SHA1").valid
    with fails(INVALID_ARGUMENT, "SHA-1"):
        sign(server, name, hash="HASH_SHA1")


def test_nonce_sources(server, name):
    rfc6979 = KEY.private.sign(MESSAGE, ec.ECDSA(SHA256, deterministic_signing=True))
    assert sign(server, name, nonce_source="NONCE_SOURCE_DETERMINISTIC").signature == rfc6979
    for source in ("NONCE_SOURCE_POOLED", "NONCE_SOURCE_HEDGED"):
        signatures = {sign(server, name, nonce_source=source).signature for _ in range(3)}
        assert len(signatures) == 3
        assert all(verifies(KEY.spki, each, MESSAGE) for each in signatures)


@pytest.mark.parametrize("value", [99, -1])
def test_unknown_enum_values_are_errors(server, name, value):
    for option, word in [("hash", "hash"), ("encoding", "encoding"), ("nonce_source", "nonce")]:
        with fails(INVALID_ARGUMENT, word):
            sign(server, name, **{option: value})
    for option in ("hash", "encoding"):
        with fails(INVALID_ARGUMENT, option):
            verify(server, **{option: value})


@pytest.mark.parametrize("size", [0, 31, 33, 48])
def test_a_digest_must_have_its_hashs_length(server, name, size):
    with fails(INVALID_ARGUMENT, f"{size} bytes.*32"):
        server.crypto.Sign(pb.SignRequest(key_name=name, digest=bytes(size)))
    with fails(INVALID_ARGUMENT, f"{size} bytes.*32"):
        server.crypto.Verify(pb.VerifyRequest(key=KEY.ref, digest=bytes(size), signature=SIGNATURE))


def test_missing_parts_are_named(server, name):
    with fails(INVALID_ARGUMENT, "message.*digest"):
        server.crypto.Sign(pb.SignRequest(key_name=name))
    with fails(INVALID_ARGUMENT, "key"):
        verify(server, key=None)
    with fails(StatusCode.NOT_FOUND, "nobody"):
        sign(server, "nobody")
    with fails(StatusCode.NOT_FOUND, "nobody"):
        verify(server, key=KeyRef(name="nobody"))


def test_p1363_keeps_leading_zeros(server, name):
    # One r or s in 256 starts with a zero, so 5,000 all but surely hold both cases.
    signatures = server.crypto.BatchSign(sign_batch(name, 5000, **P1363)).signatures
    assert {len(each) for each in signatures} == {64}
    for offset in (0, 32):
        i, raw = next((i, raw) for i, raw in enumerate(signatures) if raw[offset] == 0)
        der = encode_dss_signature(int.from_bytes(raw[:32]), int.from_bytes(raw[32:]))
        assert verifies(KEY.spki, der, b"%d" % i)
        assert verify(server, raw, message=b"%d" % i, **P1363).valid


BODY = SIGNATURE[2:]
MALFORMED = {
    "empty": b"",
    "cut short": SIGNATURE[:-1],
    "trailing byte": SIGNATURE + b"\0",
    "long length": b"\x30\x81" + SIGNATURE[1:],
    "padded r": bytes([0x30, len(BODY) + 1, 2, BODY[1] + 1, 0]) + BODY[2:],
    "r is 0": encode_dss_signature(0, S),
    "s is 0": encode_dss_signature(R, 0),
    "s is n": encode_dss_signature(R, N),
    "r plus n": encode_dss_signature(R + N, S),
}


@pytest.mark.parametrize("case", MALFORMED)
def test_malformed_der_is_a_verdict(server, case):
    response = verify(server, MALFORMED[case])
    assert (response.verdict, response.valid) == (pb.VERDICT_MALFORMED_SIGNATURE, False)
    assert response.detail


def test_a_mixed_up_encoding_is_explained(server):
    as_der = verify(server, R.to_bytes(32) + S.to_bytes(32))
    as_raw = verify(server, SIGNATURE, **P1363)
    assert as_der.verdict == as_raw.verdict == pb.VERDICT_MALFORMED_SIGNATURE
    assert "P1363" in as_der.detail
    assert "DER" in as_raw.detail


def test_a_high_s_is_valid_unless_refused(server, name):
    low, high = (encode_dss_signature(R, s) for s in sorted([S, N - S]))
    assert verify(server, high).valid
    assert verify(server, low, require_low_s=True).valid
    refused = verify(server, high, require_low_s=True)
    assert not refused.valid and refused.detail
    signatures = server.crypto.BatchSign(sign_batch(name, 64, low_s=True)).signatures
    assert all(decode_dss_signature(each)[1] <= N // 2 for each in signatures)


def test_every_form_of_key(server, name):
    compressed = KEY.public.public_bytes(Encoding.X962, PublicFormat.CompressedPoint)
    pem = KEY.public.public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo)
    forms = [(KEY.point, "P-256"), (compressed, "PRIME256V1"), (KEY.spki, "secp256r1"), (pem, "")]
    for key in [KeyRef(name=name), *(KeyRef(public_key={"data": d, "curve": c}) for d, c in forms)]:
        assert verify(server, key=key).valid
        assert verify(server, key=key, message=b"other").verdict == pb.VERDICT_INVALID


# The curve has a point with x = 0, so x = p would pass if it were reduced first.
Y_AT_ZERO = ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), b"\2" + bytes(32))
BAD_KEYS = {
    "infinity": (b"\0", "P-256"),
    "curve": (KEY.point[:-1] + bytes([KEY.point[-1] ^ 1]), "P-256"),
    "coordinate": (b"\4" + P.to_bytes(32) + Y_AT_ZERO.public_numbers().y.to_bytes(32), "P-256"),
    "point.*curve": (KEY.point, ""),
    "P-255": (KEY.point, "P-255"),
}


@pytest.mark.parametrize("cause", BAD_KEYS)
def test_bad_keys_are_refused(server, cause):
    key = PublicKey(data=BAD_KEYS[cause][0], curve=BAD_KEYS[cause][1])
    with fails(INVALID_ARGUMENT, cause):
        verify(server, key=KeyRef(public_key=key))
    with fails(INVALID_ARGUMENT, cause):
        server.crypto.Ecdh(pb.EcdhRequest(peer=key))


def mixed_batch(**more):
    good = {"message": MESSAGE, "signature": SIGNATURE}
    raw = R.to_bytes(32) + S.to_bytes(32)
    items = [
        good,
        good | {"message": b"other"},
        good | {"signature": raw},
        good | {"signature": raw, "options": P1363},
        good | {"key_index": 1},
        good | {"key_index": 2},
        good | {"key_index": 3},
        {"digest": b"short", "signature": SIGNATURE},
        good,
    ]
    keys = [KEY.ref, KeyRef(public_key={"data": b"junk"}), KeyRef(name="nobody")]
    return pb.BatchVerifyRequest(keys=keys, items=items, **more)


def test_each_item_gets_its_own_verdict(server):
    response = server.crypto.BatchVerify(mixed_batch())
    names = "VALID INVALID MALFORMED_SIGNATURE VALID ERROR ERROR ERROR ERROR VALID"
    assert response.verdicts == [pb.Verdict.Value(f"VERDICT_{each}") for each in names.split()]
    assert not response.all_valid
    assert [(error.index, error.code) for error in response.errors] == [
        (4, BAD_ARGUMENT),
        (5, StatusCode.NOT_FOUND.value[0]),
        (6, BAD_ARGUMENT),
        (7, BAD_ARGUMENT),
    ]
    assert all(error.message for error in response.errors)


def test_stop_at_first_failure(server):
    response = server.crypto.BatchVerify(mixed_batch(stop_at_first_failure=True))
    assert response.verdicts == [pb.VERDICT_VALID, pb.VERDICT_INVALID] + [pb.VERDICT_SKIPPED] * 7


def test_an_items_options_replace_the_batchs(server):
    item = {"message": MESSAGE, "signature": SIGNATURE}
    request = pb.BatchVerifyRequest(
        keys=[KEY.ref], items=[item, item | {"options": {}}], options={"hash": "HASH_SHA512"}
    )
    assert server.crypto.BatchVerify(request).verdicts == [pb.VERDICT_INVALID, pb.VERDICT_VALID]


def test_an_empty_batch_is_not_all_valid(server):
    assert server.crypto.BatchVerify(pb.BatchVerifyRequest()) == pb.BatchVerifyResponse()


def test_a_bad_item_leaves_the_rest_signed(server, name):
    items = [{"message": b"a"}, {"digest": b"short"}, {}, {"message": b"b"}]
    response = server.crypto.BatchSign(pb.BatchSignRequest(key_name=name, items=items))
    first, *failed, last = response.signatures
    assert verifies(KEY.spki, first, b"a") and verifies(KEY.spki, last, b"b")
    assert failed == [b"", b""] and response.ski == KEY.ski
    assert [(e.index, e.code) for e in response.errors] == [(1, BAD_ARGUMENT), (2, BAD_ARGUMENT)]


def test_streams_keep_order_and_survive_a_bad_batch(server, name):
    batches = [sign_batch(name, 2000), sign_batch("nobody", 1), None, sign_batch(name, 1)]
    large, unknown, empty, small = server.crypto.StreamSign(
        pb.StreamSignRequest(batch=batch) for batch in batches
    )
    assert len(large.batch.signatures) == 2000
    assert unknown.error.code == StatusCode.NOT_FOUND.value[0] and "nobody" in unknown.error.message
    assert empty.error.code == BAD_ARGUMENT
    assert verifies(KEY.spki, small.batch.signatures[0], b"0")

    batches = [pb.BatchVerifyRequest(items=[{}] * 65537), None, mixed_batch()]
    too_many, empty, mixed = server.crypto.StreamVerify(
        pb.StreamVerifyRequest(batch=batch) for batch in batches
    )
    assert too_many.error.code == BAD_ARGUMENT
    assert empty.HasField("batch")
    assert mixed.batch == server.crypto.BatchVerify(mixed_batch())


@pytest.mark.parametrize("cofactor", [False, True])
def test_ecdh(server, cofactor):
    peer, name = Key(), KEY.store(server, "ECDH")
    static = server.crypto.Ecdh(pb.EcdhRequest(key_name=name, peer=peer.inline, cofactor=cofactor))
    assert static == pb.EcdhResponse(shared_secret=peer.agree(KEY.spki), ski=KEY.ski)

    request = pb.BatchEcdhRequest(peers=[peer.inline, {}, peer.inline], cofactor=cofactor)
    batch = server.crypto.BatchEcdh(request)
    assert batch.results[1] == pb.EcdhResponse()
    assert [(error.index, error.code) for error in batch.errors] == [(1, BAD_ARGUMENT)]
    fresh = [*batch.results[::2], server.crypto.Ecdh(pb.EcdhRequest(peer=peer.inline))]
    assert len({each.ephemeral_public_key for each in fresh}) == 3
    assert all(each.shared_secret == peer.agree(each.ephemeral_public_key) for each in fresh)


def test_server_info(server):
    info = server.crypto.GetServerInfo(pb.GetServerInfoRequest())
    p256 = next(curve for curve in info.curves if curve.name == "P-256")
    assert {"secp256r1", "prime256v1"} <= set(p256.aliases)
    assert (p256.security_bits, info.max_batch_items) == (128, 65536)
    assert p256.backend == next(each for each in reversed(BACKENDS) if cpu_has(each))
    assert re.fullmatch(r"\d+\.\d+\.\d+", info.version)


BACKENDS = {"portable": "sse2", "scalar": "adx", "avx2": "avx2", "vector": "avx512ifma"}


def cpu_has(backend):
    return BACKENDS[backend] in Path("/proc/cpuinfo").read_text().split()


@pytest.mark.parametrize("backend", BACKENDS)
def test_each_back_end_agrees_with_openssl_or_is_refused(backend):
    if not cpu_has(backend):
        assert re.search(f"--backend {backend} needs .* CPU lacks", refusal("--backend", backend))
        return
    keys = [Key() for _ in range(17)]
    with serve("--backend", backend) as server:
        assert server.metric("pathseal_build_info", backend=backend) == 1
        signer, agreer = KEY.store(server), KEY.store(server, "ECDH")
        for count in (1, 2, 4, 5, 8, 9, 17, 700):
            signatures = server.crypto.BatchSign(sign_batch(signer, count)).signatures
            assert len(signatures) == count
            assert all(verifies(KEY.spki, each, b"%d" % i) for i, each in enumerate(signatures))

            chosen = list(itertools.islice(itertools.cycle(keys), count))
            items = [
                {"key_index": i % 17, "message": b"%d" % (i % 3), "signature": key.sign(b"0")}
                for i, key in enumerate(chosen)
            ]
            request = pb.BatchVerifyRequest(keys=[key.ref for key in keys], items=items)
            response = server.crypto.BatchVerify(request)
            wanted = [pb.VERDICT_INVALID if i % 3 else pb.VERDICT_VALID for i in range(count)]
            assert (response.verdicts, response.all_valid) == (wanted, count == 1)

            request = pb.BatchEcdhRequest(key_name=agreer, peers=[key.inline for key in chosen])
            secrets = [each.shared_secret for each in server.crypto.BatchEcdh(request).results]
            assert secrets == [key.agree(KEY.spki) for key in chosen]


def test_no_nonce_repeats_across_threads_an_emptied_pool_and_a_restart():
    rs, name, counts = [], None, (1, 7, 600) * 8 + (65536,) + (1, 7, 600) * 8
    with short_folder() as state:
        for _ in range(2):
            with (
                serve("--pooled-nonces", state_dir=state) as server,
                ThreadPoolExecutor(16) as threads,
            ):
                name = name or KEY.store(server)
                wait_for(lambda: server.metric("pathseal_nonce_pool_depth"), "nonces")
                requests = [sign_batch(name, count, **P1363) for count in counts]
                for response in threads.map(server.crypto.BatchSign, requests):
                    rs += [signature[:32] for signature in response.signatures]
                assert 0 < server.metric("pathseal_nonce_pool_misses_total") < sum(counts)
    assert len(set(rs)) == 2 * sum(counts)
