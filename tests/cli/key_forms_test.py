"""Keys as services and tools hand them out, and the likely causes of a signature's failure."""

import base64
import hashlib
import json
import textwrap

import pytest
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ed25519
from cryptography.hazmat.primitives.serialization import (
    Encoding,
    PrivateFormat,
    PublicFormat,
    pkcs12,
)

from tests.cli.command import Cli, as_saved
from tests.cli.jose import Issuer, raw, url
from tests.e2e.harness import serve
from tests.e2e.openssl import OpenSslKey, openssl, verifies
from tests.e2e.oracle import Key

KEY = next(key for key in iter(Key, None) if key.point[1] == 0)  # Its x has a leading zero.
X, Y = KEY.point[1:33], KEY.point[33:]
JWK = {"kty": "EC", "crv": "P-256", "x": url(X), "y": url(Y)}
PEM = KEY.public.public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo).decode()
SSH = KEY.public.public_bytes(Encoding.OpenSSH, PublicFormat.OpenSSH).decode()
COSE = b"\xa5\1\2\3\x26\x20\1\x21\x58\x20" + X + b"\x22\x58\x20" + Y
HYBRID = bytes([6 + Y[-1] % 2]) + X + Y


def b64(data):
    return base64.b64encode(data).decode()


TEXTS = {
    "set": json.dumps({"keys": [{"kty": "RSA", "n": "AQAB"}, JWK]}, indent=1),
    "array": json.dumps([JWK]),
    "azure": json.dumps({"key": JWK | {"kty": "EC-HSM", "key_ops": ["sign"]}}),
    "capitals": json.dumps({name.capitalize(): value for name, value in JWK.items()}),
    "other names": json.dumps(JWK | {"kty": "ec", "crv": "secp256r1"}),
    "only alg": json.dumps(JWK | {"crv": None, "alg": "ES256"}),
    "lengths": json.dumps(JWK | {"x": b64(X[1:]), "y": b64(b"\0" + Y)}),
    "aws": json.dumps({"KeyId": "é", "PublicKey": b64(KEY.spki)}, ensure_ascii=False),
    "google": json.dumps({"pem": PEM, "algorithm": "EC_SIGN_P256_SHA256"}),
    "ssh": f"{SSH} josé@example\n",
    "authorized": f'# A comment\ncommand="a b",no-pty {SSH}\n',
    "rfc 4716": "---- BEGIN SSH2 PUBLIC KEY ----\nComment: a\\\nb\n"
    + textwrap.fill(SSH.split()[1], 70)
    + "\n---- END SSH2 PUBLIC KEY ----\n",
    "cose": url(COSE),
    "compressed cose": (COSE[:-34] + bytes([0xF4 + Y[-1] % 2])).hex(),
    "windows": b64(b"ECS1\x20\0\0\0" + X + Y),
    "hybrid spki": b64(KEY.spki[:-65] + HYBRID),
    "for ecdh": b64(bytes.fromhex("3057301106052b8104010c") + KEY.spki[13:]),
    "json string": json.dumps(PEM) + ",",
    "member": '"publicKey": ' + json.dumps(PEM).replace("=", "\\u003d").replace("/", "\\/"),
    "hyphened member": f'"public-key": "{b64(KEY.spki)}",',
    "hex in json": json.dumps({"publicKey": KEY.spki.hex()}),
    "twice escaped": json.dumps(json.dumps(PEM)),
    "variable": f"export KEY='{PEM}'",
    "one line": "KEY=" + PEM.replace("\n", "\\n"),
    "quoted jwk": "JWK=" + json.dumps(json.dumps(JWK)),
    "jwk variable": f"JWK={json.dumps(JWK)}",
    "quoted base64": f'KEY="{b64(KEY.spki)}"',
    "base64 of pem": b64(PEM.encode()),
    "base64 of jwk": b64(json.dumps(JWK).encode()),
}
POINTS = [
    KEY.point,
    X + Y,
    HYBRID,
    b"\4\x41" + KEY.point,
    b"\3\x42\0" + KEY.point,
    b"\0" + KEY.point,
]


@pytest.fixture(scope="module")
def server():
    with serve() as running:
        yield running


@pytest.fixture
def cli(server, tmp_path):
    cli = Cli(tmp_path, server.target)
    cli.write("message", "m")
    cli.write("sig", KEY.sign(b"m"))
    cli.write("key.pem", PEM)
    return cli


VERIFY = "verify message -s sig -p"


@pytest.mark.parametrize("form", TEXTS)
def test_a_public_key_in_text(cli, form):
    saved = as_saved(TEXTS[form])
    for how in ("plain", "BOM and CRLF", "UTF-16", "blank lines"):
        assert cli(f"{VERIFY} -", stdin=saved[how]).out == "valid\n", how
    row = {"message": "m", "signature": cli.read("sig").hex(), "public_key": TEXTS[form]}
    cli("verify --batch -", stdin=json.dumps(row).encode())
    imported = cli(f"key import {form.replace(' ', '-')} - --json", stdin=saved["plain"])
    assert imported.json["ski"] == KEY.ski.hex()


def test_binary_keys_and_bare_points(cli):
    cli(f"{VERIFY} -", stdin=COSE)
    for point in POINTS:
        for saved in (point, f"0X{point.hex().upper()}".encode()):
            cli(f"{VERIFY} - --curve P-256", stdin=saved)
    assert cli("key import point - --curve P-256 --json", stdin=X + Y).json["ski"] == KEY.ski.hex()
    assert "hybrid" in cli.error(f"{VERIFY} - --curve P-256", stdin=bytes([HYBRID[0] ^ 1]) + X + Y)


def test_what_is_ambiguous_or_beyond_us_is_named(cli):
    two = json.dumps({"keys": [Issuer(kid="a").jwk, JWK | {"kid": "b"}]}).encode()
    cli(f"{VERIFY} - --kid b", stdin=two)
    other = ed25519.Ed25519PrivateKey.generate().public_key()
    for saved, cause in [
        (two, '--kid, such as "a", "b"'),
        (other.public_bytes(Encoding.OpenSSH, PublicFormat.OpenSSH), "ssh-ed25519"),
        (f"{SSH}\n{SSH}\n".encode(), "2 SSH keys"),
        (b"\xa3\1\1\x20\6\x21\x58\x20" + X, "EC2"),
        (json.dumps(JWK | {"x": url(b"\1" * 64)}).encode(), "64 bytes"),
        (json.dumps(JWK | {"X": url(Y)}).encode(), "twice"),
        (b'{"keys": []}', "no key"),
    ]:
        assert cause in cli.error(f"{VERIFY} -", stdin=saved)
    assert "not on P-384" in cli.error(f"{VERIFY} - --curve P-384", stdin=COSE)
    assert "bare private scalar" in cli.error(
        "key import k - --curve P-256", stdin=KEY.scalar.hex().encode()
    )


def test_private_keys_in_a_set_and_in_cose(cli):
    private = JWK | {"kid": "b", "D": url(KEY.scalar)}
    others = Issuer(kid="a").jwk | {"d": url(bytes(range(32)))}
    cose = b"\xa6" + COSE[1:] + b"\x23\x58\x20" + KEY.scalar
    for i, (flags, saved) in enumerate(
        [("--kid b", json.dumps([others, private]).encode()), ("", cose)]
    ):
        assert cli(f"key import private{i} - --json {flags}", stdin=saved).json["purpose"] == "sign"


SEAL = serialization.BestAvailableEncryption("pâss word".encode())


@pytest.mark.parametrize(("name", "encoding"), [("pem", Encoding.PEM), ("der", Encoding.DER)])
def test_encrypted_pkcs8_is_imported_with_its_passphrase(cli, name, encoding):
    cli.write("sealed", KEY.private.private_bytes(encoding, PrivateFormat.PKCS8, SEAL))
    for i, saved in enumerate(as_saved("pâss word\n").values()):
        if not saved.startswith(b"\n"):
            key = cli(f"key import {name}{i} sealed --passphrase-file - --json", stdin=saved).json
            assert (key["ski"], key["purpose"]) == (KEY.ski.hex(), "sign")
    assert "passphrase is wrong" in cli.error(
        "key import k sealed --passphrase-file -", stdin=b"other"
    )
    assert "encrypted; give --passphrase-file" in cli.error("key import k sealed")
    status, screen = cli.on_terminal(f"key import typed{name} sealed", "pâss word\n".encode())
    assert status == 0 and "Passphrase:" in screen and KEY.ski.hex() in screen


def test_other_encrypted_wrappings_are_named(cli):
    for saved in [
        KEY.private.private_bytes(Encoding.PEM, PrivateFormat.TraditionalOpenSSL, SEAL),
        pkcs12.serialize_key_and_certificates(b"k", KEY.private, None, None, SEAL),
        openssl("enc", "-aes256", "-pbkdf2", "-k", "x", stdin=KEY.pem),
        openssl("enc", "-aes256", "-pbkdf2", "-k", "x", "-a", stdin=KEY.pem),
        b"-----BEGIN OPENSSH PRIVATE KEY-----\n%s\n-----END OPENSSH PRIVATE KEY-----\n"
        % base64.b64encode(b"openssh-key-v1\0\0\0\0\x0aaes256-ctr"),
        b"-----BEGIN ENCRYPTED SIGSTORE PRIVATE KEY-----\ne30=\n"
        b"-----END ENCRYPTED SIGSTORE PRIVATE KEY-----",
        b"PuTTY-User-Key-File-3: ecdsa-sha2-nistp256\r\nEncryption: aes256-cbc\r\n",
        b'{"crypto": {"ciphertext": "00", "kdfparams": {}}}',
        b"eyJhbGciOiJkaXIifQ..AAAA.AAAA.AAAA\n",
        b"age-encryption.org/v1\n-> scrypt \xff",
        b"\xfe\xed\xfe\xed\0\0\0\2",
    ]:
        assert "encrypted" in cli.error("key import k -", stdin=saved), saved


GOOD = KEY.sign(b"m")
MIRRORED = raw(GOOD)[31::-1] + raw(GOOD)[:31:-1]


@pytest.mark.parametrize(
    ("signature", "encoding", "cause"),
    [
        (KEY.sign(b"m", hashes.SHA384()), "der", "with --hash sha384"),
        (KEY.sign(b"m", hashes.SHA1()), "der", "with --hash sha1"),
        (KEY.sign(hashlib.sha256(b"m").digest()), "der", "hashed twice"),
        (KEY.sign(b"m\n"), "der", "with a final newline"),
        (raw(GOOD), "der", "with --encoding p1363"),
        (GOOD, "p1363", "with --encoding der"),
        (MIRRORED, "p1363", "little-endian"),
        (raw(GOOD) + b"\x1c", "p1363", "recovery byte"),
        (b"\x1f" + raw(GOOD), "der", "recovery byte"),
        (bytes([4, len(GOOD)]) + GOOD, "der", "OCTET STRING"),
        (b"\0\x18\0\x0b\0\x20" + raw(GOOD)[:32] + b"\0\x20" + raw(GOOD)[32:], "der", "TPM"),
        (Key().sign(b"m"), "der", "does not match this key and digest$"),
    ],
    ids=range(12),
)
def test_a_failure_names_its_likely_cause_and_stays_one(cli, signature, encoding, cause):
    cli.write("sig", signature)
    lone = cli(f"verify -p key.pem -s sig --encoding {encoding} --json", stdin=b"m", status=1).json
    row = json.dumps({"message": "m", "signature": signature.hex(), "encoding": encoding})
    in_batch = cli("verify -p key.pem --batch - --json", stdin=row.encode(), status=1).json
    assert cause in lone["detail"] + "$" and lone["detail"] == in_batch["detail"]


def test_a_wrapper_around_a_signature_is_named(cli):
    for saved, cause in [
        (f"vault:v1:{b64(GOOD)}".encode(), "Vault"),
        (json.dumps({"Signature": b64(GOOD)}).encode(), "JSON"),
        (Issuer().token().encode(), "--jwt"),
        (b"-----BEGIN SSH SIGNATURE-----\nAAAA\n-----END SSH SIGNATURE-----\n", "ssh-keygen"),
        ((GOOD.decode("cp437") + "\r\n").encode("utf-16"), "PowerShell"),
    ]:
        assert cause in cli.error("verify message -p key.pem -s -", stdin=saved)


def test_an_sm2_identity_that_is_really_empty(cli):
    key = OpenSslKey("SM2")
    cli.write("sm2", key.spki)
    cli.write("sig", key.sign(b"m", sm2_id=b""))
    cli(f"{VERIFY} sm2 --sm2-id", "")
    assert "--sm2-id ''" in cli(f"{VERIFY} sm2", status=1).out
    rows = [
        {"message": "m", "signature": cli.read("sig").hex()} | more for more in ({"sm2_id": ""}, {})
    ]
    saved = "\n".join(map(json.dumps, rows)).encode()
    answers = cli("verify -p sm2 --batch - --json", stdin=saved, status=1).rows
    assert [row["verdict"] for row in answers] == ["valid", "invalid"]
    cli("verify -p sm2 --batch - --sm2-id", "", stdin=saved)
    cli("key import sm2 -", stdin=key.pem)
    made = cli("sign -k sm2 --batch - --json --sm2-id", "", stdin=b"message\nm\n").json["signature"]
    assert verifies("SM2", key.spki, bytes.fromhex(made), b"m", sm2_id=b"")


def test_what_may_be_a_private_key_is_not_sent_or_printed(cli, server):
    rows = [{"key": f"KEY={b64(KEY.pkcs8)}"}, {"public_key": KEY.scalar.hex(), "curve": "P-256"}]
    text = "\n".join(json.dumps(row | {"message": "m", "signature": "00"}) for row in rows)
    before = server.metric("pathseal_operations_total", operation="verify")
    result = cli("verify --batch - --summary", stdin=text.encode(), status=2)
    assert server.metric("pathseal_operations_total", operation="verify") == before
    assert b64(KEY.pkcs8)[50:70] not in result.out + result.err
