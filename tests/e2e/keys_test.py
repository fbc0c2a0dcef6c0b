"""KeyService, and what it leaves on disk."""

import signal
import stat

import pytest
from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from cryptography.x509.oid import NameOID
from grpc import StatusCode
from pathseal.v1 import bgpsec_pb2, crypto_pb2
from pathseal.v1 import keys_pb2 as pb

from tests.e2e.callers import naming, uses_of_private_keys
from tests.e2e.harness import METHODS, fails, serve, short_folder, status_of
from tests.e2e.oracle import Key, N, SignedPath, verifies


@pytest.fixture
def server():
    with serve() as server:
        yield server


def create(server, name, **fields):
    return server.keys.CreateKey(pb.CreateKeyRequest(name=name, **fields))


def sign(server, name):
    return server.crypto.Sign(crypto_pb2.SignRequest(key_name=name, message=b"m")).signature


def test_life_of_a_key(server):
    key = create(server, "a.b_c-1", curve="prime256v1")
    assert (key.name, key.curve, key.purpose) == ("a.b_c-1", "P-256", pb.KEY_PURPOSE_SIGN)
    assert verifies(key.public_key, sign(server, key.name), b"m")
    with fails(StatusCode.ALREADY_EXISTS, key.name):
        create(server, key.name)
    for wrong in (b"", bytes(20)):
        with fails(StatusCode.INVALID_ARGUMENT, "(?i)ski"):
            server.keys.DeleteKey(pb.DeleteKeyRequest(name=key.name, ski=wrong))
    assert server.keys.GetKey(pb.GetKeyRequest(name=key.name)) == key

    server.keys.DeleteKey(pb.DeleteKeyRequest(name=key.name, ski=key.ski))
    with fails(StatusCode.NOT_FOUND, key.name):
        sign(server, key.name)
    assert not [each for each in (server.state_dir / "keys").iterdir() if key.name in each.name]


def test_import_of_each_form(server):
    key = Key()
    forms = [(key.spki, pb.KEY_PURPOSE_VERIFY)] + [
        (key.private.private_bytes(encoding, form, NoEncryption()), pb.KEY_PURPOSE_SIGN)
        for encoding in (Encoding.DER, Encoding.PEM)
        for form in (PrivateFormat.PKCS8, PrivateFormat.TraditionalOpenSSL)
    ]
    for i, (data, purpose) in enumerate(forms):
        stored = server.keys.ImportKey(pb.ImportKeyRequest(name=f"k{i}", data=data))
        assert stored.versions.pop().public_key == key.spki
        assert stored == pb.Key(
            name=f"k{i}", curve="P-256", purpose=purpose, public_key=key.spki, ski=key.ski
        )


@pytest.mark.parametrize("scalar", [0, N], ids=["0", "n"])
def test_a_private_key_out_of_range_is_refused(server, scalar):
    # SEC 1: the version, the scalar and the curve's OID.
    data = bytes.fromhex(f"30310201010420{scalar:064x}a00a06082a8648ce3d030107")
    with fails(StatusCode.INVALID_ARGUMENT, "private key"):
        server.keys.ImportKey(pb.ImportKeyRequest(name="k", data=data))


def test_bad_requests_store_nothing(server):
    for name in ("", "A", "../up", ".hidden", "a/b", "a\n", "a\0", "é", "a" * 129, "a" * 100_000):
        with fails(StatusCode.INVALID_ARGUMENT, "name"):
            create(server, name)
    for fields in ({"curve": "P-255"}, {"purpose": 9}, {"purpose": "KEY_PURPOSE_BGPSEC"}):
        with fails(StatusCode.INVALID_ARGUMENT):
            create(server, "k", **fields)
    assert server.keys.ListKeys(pb.ListKeysRequest()) == pb.ListKeysResponse()


def test_a_key_serves_one_purpose(server):
    uses = {
        Key().store(server): lambda name: sign(server, name),
        Key().store(server, "ECDH"): lambda name: server.crypto.Ecdh(
            crypto_pb2.EcdhRequest(key_name=name, peer=Key().inline)
        ),
        Key(64496).store(server): lambda name: server.bgpsec.SignPaths(
            bgpsec_pb2.SignPathsRequest(
                key_name=name, routes=[SignedPath().route()], targets=[{"asn": 1}]
            )
        ),
    }
    public = server.keys.ImportKey(pb.ImportKeyRequest(name="public", data=Key().spki)).name
    for owner, use in uses.items():
        use(owner)
        for other in {public, *uses} - {owner}:
            with fails(StatusCode.FAILED_PRECONDITION, other):
                use(other)


def test_pages(server):
    keys = [create(server, name) for name in "gfedcba"]
    pages = [server.keys.ListKeys(pb.ListKeysRequest(page_size=3))]
    while token := pages[-1].next_page_token:
        pages.append(server.keys.ListKeys(pb.ListKeysRequest(page_size=3, page_token=token)))
    assert [len(page.keys) for page in pages] == [3, 3, 1]
    assert [key for page in pages for key in page.keys] == keys[::-1]
    with fails(StatusCode.INVALID_ARGUMENT, "page"):
        server.keys.ListKeys(pb.ListKeysRequest(page_size=-1))


def test_csr(server):
    key = Key(64496)
    request = pb.CreateCsrRequest(name=key.store(server), router_id=0xC0000201)
    csr = x509.load_der_x509_csr(server.keys.CreateCsr(request).csr)
    assert csr.is_signature_valid and csr.public_key() == key.public
    assert {part.oid: part.value for part in csr.subject} == {
        NameOID.COMMON_NAME: "ROUTER-0000FBF0",
        NameOID.SERIAL_NUMBER: "C0000201",
    }
    with fails(StatusCode.FAILED_PRECONDITION):
        server.keys.CreateCsr(pb.CreateCsrRequest(name=Key().store(server)))


def test_keys_are_private_and_survive_a_kill():
    with short_folder() as scratch:
        state = scratch / "new" / "state"
        with serve(state_dir=state) as server:
            keys = [create(server, "a"), create(server, "r", purpose="KEY_PURPOSE_BGPSEC", asn=7)]
            server.stop(signal.SIGKILL)
        assert server.socket.is_socket()
        for path in [state, *state.rglob("*")]:
            assert stat.S_IMODE(path.stat().st_mode) == (0o600 if path.is_file() else 0o700), path

        with serve(state_dir=state) as server:
            assert list(server.keys.ListKeys(pb.ListKeysRequest()).keys) == keys
            assert keys[1].asn == 7
            assert verifies(keys[0].public_key, sign(server, "a"), b"m")


def test_a_damaged_key_file_is_named_and_kept():
    with short_folder() as state:
        with serve(state_dir=state) as server:
            create(server, "damaged")
            create(server, "whole")
        (path,) = (state / "keys").glob("damaged*")
        half = path.read_bytes()[:40]
        path.write_bytes(half)
        with serve(state_dir=state) as server:
            assert path.name in server.log()
            assert server.metric("pathseal_damaged_key_files") == 1
            assert sign(server, "whole")
            with fails(StatusCode.DATA_LOSS):
                sign(server, "damaged")
            with fails(StatusCode.ALREADY_EXISTS):
                create(server, "damaged")
        assert path.read_bytes() == half


def test_every_use_of_a_private_key_can_be_pinned():
    with serve() as server:
        uses = uses_of_private_keys(server)
        for name, (key, call) in uses.items():
            outcomes = [call(ski=ski) for ski in (b"", key.ski, key.ski[::-1], key.ski[:19])]
            assert [each.name for each in outcomes] == [
                "OK",
                "OK",
                "FAILED_PRECONDITION",
                "INVALID_ARGUMENT",
            ], name
        ephemeral = METHODS["Ecdh"], naming(METHODS["Ecdh"], "", ski=bytes(20), peer=Key().inline)
        assert status_of(server, *ephemeral).name == "INVALID_ARGUMENT"
