"""A private key is never replaced by an output, and goes only where it is meant to."""

import base64
import json
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
from cryptography.hazmat.primitives.asymmetric import ed25519, rsa
from cryptography.hazmat.primitives.serialization import (
    BestAvailableEncryption,
    Encoding,
    NoEncryption,
    PrivateFormat,
    pkcs12,
)

from tests.cli.command import Cli
from tests.cli.routes import record
from tests.e2e.harness import free_address, serve
from tests.e2e.oracle import Key, SignedPath

KEY = Key()


def url(data):
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


JWK = {"kty": "EC", "crv": "P-256", "x": url(KEY.point[1:33]), "y": url(KEY.point[33:])}
PRIVATE_JWK = json.dumps(JWK | {"d": url(KEY.scalar)})
COSE = b'\xa5\1\2\x20\1!X %b"X %b#X %b' % (KEY.point[1:33], KEY.point[33:], KEY.scalar)
IMPORTABLE = {
    "COSE": COSE,
    "COSE in hex": COSE.hex(),
    "variable": f"KEY={url(KEY.pkcs8)}\n",
    "exported PEM in base64": f'export KEY="{url(KEY.pem)}"',
    "member": f'"privateKey": "{url(KEY.pkcs8)}",',
    "inside JSON": json.dumps({"key": url(KEY.pkcs8)}),
    "JWK in a string": json.dumps(PRIVATE_JWK),
    "base64 twice": url(url(KEY.pkcs8).encode()),
    "PEM": KEY.pem,
    "DER": KEY.pkcs8,
    "SEC 1": KEY.private.private_bytes(
        Encoding.DER, PrivateFormat.TraditionalOpenSSL, NoEncryption()
    ),
    "hex": KEY.pkcs8.hex(":").upper() + "\n",
    "base64": base64.encodebytes(KEY.pkcs8),
    "base64url": url(KEY.pkcs8),
    "PEM in base64": base64.b64encode(KEY.pem),
    "UTF-16": KEY.pem.decode().encode("utf-16"),
    "JWK": json.dumps(JWK | {"d": url(KEY.scalar)}, indent=1),
}


@pytest.fixture(scope="module")
def server():
    with serve() as running:
        yield running


@pytest.fixture
def cli(server, tmp_path):
    return Cli(tmp_path, server.target)


def test_no_form_of_private_key_is_replaced(cli, server):
    name, password = KEY.store(server), BestAvailableEncryption(b"password")
    other = rsa.generate_private_key(65537, 1024)
    forms = IMPORTABLE | {
        "after other text": b"Our key:\n" * 9999 + KEY.pem,
        "among variables": f"A=1\nKEY={url(KEY.pkcs8)}\nB=2\n",
        "cut short": KEY.pkcs8[:70],
        "encrypted PEM": KEY.private.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, password),
        "encrypted DER": KEY.private.private_bytes(Encoding.DER, PrivateFormat.PKCS8, password),
        "PKCS #12": pkcs12.serialize_key_and_certificates(b"", KEY.private, None, None, password),
        "RSA": other.private_bytes(Encoding.DER, PrivateFormat.TraditionalOpenSSL, NoEncryption()),
        "OpenSSH": ed25519.Ed25519PrivateKey.generate().private_bytes(
            Encoding.PEM, PrivateFormat.OpenSSH, NoEncryption()
        ),
        "stored": (server.state_dir / f"keys/{name}.key").read_bytes(),
    }
    for form, content in forms.items():
        saved = cli.write("key", content).read_bytes()
        assert "holds a private key" in cli.error(f"key export {name} -o key"), form
        assert cli.read("key") == saved
    cli.write("store.key", KEY.scalar.hex()).chmod(0o600)
    assert "holds a private key" in cli.error(f"key export {name} -o store.key")
    for content in (KEY.spki, KEY.sign(b"m"), json.dumps(JWK), KEY.agree(KEY.spki), b""):
        cli.write("key", content)
        cli(f"key export {name} --form der -o key")
        assert cli.read("key") == KEY.spki


def test_no_output_replaces_a_private_key(cli, server):
    signer, router = KEY.store(server), KEY.for_as(1).store(server)
    cli.write("peer", KEY.spki)
    cli.write("dump", record(SignedPath().extended(Key(64497), 64500).update()))
    (cli.folder / "link").symlink_to(cli.write("key", KEY.pem))
    for words in (
        f"key csr {router} --router-id 1 -o",
        f"sign -k {signer} peer -o",
        "ecdh --ephemeral mine --peer peer -o",
        "ecdh -o secret --peer peer --ephemeral",
        "path simulate dump --keys-output keys -o",
        "path simulate dump -o signed --keys-output",
    ):
        for name in ("key", "link"):
            assert "holds a private key" in cli.error(words, name), words
            assert cli.read("key") == KEY.pem


def test_a_name_may_start_as_a_stored_file_does(cli):
    assert cli("key create pathseal-key-1 --json").json["name"] == "pathseal-key-1"


def test_every_form_imports_whole(cli):
    for number, (form, content) in enumerate(IMPORTABLE.items()):
        key = cli(f"key import k{number} --json", cli.write("key", content)).json
        assert (key["purpose"], key["ski"]) == ("sign", KEY.ski.hex()), form
    wrong = json.dumps(JWK | {"d": url(Key().scalar)})
    assert "does not match" in cli.error("key import wrong", cli.write("key", wrong))


class Listener(grpc.GenericRpcHandler):
    """Keeps every request, and answers each with an empty message."""

    def __init__(self):
        self.heard = []

    def service(self, details):
        def answer(requests, context):
            for request in requests:
                self.heard.append(request)
                yield b""

        return grpc.stream_stream_rpc_method_handler(answer)


def test_a_private_key_is_not_sent_in_plaintext(tmp_path):
    listener, address = Listener(), free_address()
    fake = grpc.server(ThreadPoolExecutor(2), [listener])
    fake.add_insecure_port(address)
    fake.start()
    cli = Cli(tmp_path, address)
    cli.write("key", KEY.pkcs8)
    cli.write("public", KEY.spki)
    cli.write("cose", COSE)
    assert "without TLS" in cli.error("key import k key")
    for words in (
        "verify -p key -s public public",
        "verify -p public -s key public",
        "ecdh -k k --peer key",
        "verify -p public -s cose public",
        f"sign -k {url(KEY.pkcs8)} public",
        f"key show {KEY.pkcs8.hex()}",
    ):
        assert "private key" in cli.error(words)
    for key in (KEY.pem.decode(), KEY.pkcs8.hex(), JWK | {"d": url(KEY.scalar)}):
        for column in ("public_key", "key"):
            row = json.dumps({"message": "m", "signature": "00", column: key})
            cli("verify --batch -", stdin=row.encode(), status=2)
        cli("sign --batch -", stdin=row.encode(), status=2)
    fake.stop(0).wait()
    heard = b"".join(listener.heard)
    assert KEY.point in heard  # The JWK's public half.
    assert KEY.scalar not in heard and b"PRIVATE" not in heard
