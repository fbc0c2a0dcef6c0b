"""Requests, chains and `pathseal check`, beside OpenSSL."""

import subprocess
from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from cryptography.hazmat.primitives.serialization import Encoding

from tests.cli.command import Cli, as_saved
from tests.e2e.harness import program, public_data, serve
from tests.e2e.oracle import Key
from tests.e2e.pki import Certificate


@pytest.fixture
def cli(tmp_path):
    with serve() as server:
        yield Cli(tmp_path, server.target)


@pytest.mark.parametrize("curve", ["P-256", "P-384", "P-521", "secp256k1", "K-283", "SM2"])
def test_openssl_accepts_a_request(cli, curve):
    cli(f"key create k --curve {curve}")
    request = cli(
        "key csr k --subject CN=a.example --alt-name a.example,::1 --alt-name URI:spiffe://a/b"
    ).raw
    flags = ["-vfyopt", "distid:1234567812345678"] * (curve == "SM2")
    command = [program("openssl"), "req", "-verify", "-text", "-pubkey", *flags]
    shown = subprocess.run(
        command, input=request, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=True
    ).stdout
    assert b"verify OK" in shown and cli("key export k").raw in shown
    assert b"DNS:a.example, IP Address:0:0:0:0:0:0:0:1, URI:spiffe://a/b" in shown


def test_subjects_read_as_rfc_4514_and_openssl_write_them(cli):
    cli("key create k")
    wanted = x509.Name.from_rfc4514_string(r"CN=a\+b,O=Café\, Inc.,C=NL")
    for text in (
        r"CN=a\+b,O=Café\, Inc.,C=NL",
        r"cn = a\2Bb , o=Caf\c3\a9\, Inc., c=NL",
        r"/C=NL/O=Café, Inc./CN=a\+b",
    ):
        request = x509.load_pem_x509_csr(cli("key csr k --subject", text).raw)
        assert request.subject == wanted and request.is_signature_valid and not request.extensions
    nameless = x509.load_pem_x509_csr(cli("key csr k --alt-name email:a@a.example").raw)
    assert nameless.extensions[0].critical and not list(nameless.subject)
    for text, cause in [
        ("a.example", "TYPE=VALUE"),
        ("O=A, Inc.", "TYPE=VALUE"),
        ("X=1", "unknown type"),
        ("C=NLD", "length"),
        ("CN=", "cannot be"),
        (r"CN=a\00b", "cannot be"),
        ("CN=a+O=b", "join"),
        ("/", "needs a subject"),
        ("CN=" + "a" * 2000, "limit"),
    ]:
        assert cause in cli.error("key csr k --subject", text)
    for name in ("IP:1.2.3", "é.example", "https://a.example", "DNS:", "DNS:a/b", "300.1.1.1"):
        assert "alternative name" in cli.error("key csr k --alt-name", name)
    assert "%2C" in cli.error("key csr k --alt-name URI:https://a.example/x,y")


def test_each_kind_of_key_gets_only_its_own_request(cli):
    for words in ("k", "r --as 1", "e --purpose ecdh"):
        cli(f"key create {words}")
    assert "RFC 8209" in cli.error("key csr r --subject CN=a")
    assert "needs a subject" in cli.error("key csr k --router-id 1")
    assert "SIGN or BGPSEC" in cli.error("key csr e --subject CN=a")
    assert "give --router-id" in cli.error("key csr r")


def test_a_version_keeps_its_chain(cli):
    root = Certificate()
    middle = Certificate(root, is_authority=True)
    old, new = Certificate(middle, "a.example"), Certificate(root, "a.example")
    ski = cli("key import k - --json", stdin=old.key).json["ski"]
    assert "no certificate" in cli.error("key export k --form chain")
    cli("key rotate k -", stdin=new.key)
    chain = old.pem + middle.pem + root.pem
    der = b"".join(each.x509.public_bytes(Encoding.DER) for each in (middle, old, root))
    for saved in (der, *as_saved((root.pem + old.pem + chain).decode()).values()):
        cli("key certify k -", stdin=saved)
        assert cli(f"key export k --form chain --ski {ski}").raw == chain
    cli("key certify k -", stdin=new.pem)
    assert cli("key export k --form chain").raw == new.pem
    for saved, cause in [
        (root.pem, "another key"),
        (new.pem + middle.pem, "not in one chain"),
        (new.key + new.pem, "private key"),
        (b"text", "no certificate"),
        (der[:-1], "cut short"),
    ]:
        assert cause in cli.error("key certify k -", stdin=saved)
    cli(f"key retire k --ski {ski}")
    assert "is retired" in cli.error("key certify k -", stdin=chain)


ISSUER, ROUTER = rsa.generate_private_key(65537, 2048), Key()
ROUTER_USAGE = x509.ExtendedKeyUsage([x509.ObjectIdentifier("1.3.6.1.5.5.7.3.30")])
OTHER_USAGE = x509.ExtendedKeyUsage([x509.ExtendedKeyUsageOID.ANY_EXTENDED_KEY_USAGE])


def raw(number, digits):
    return x509.UnrecognizedExtension(
        x509.ObjectIdentifier(f"1.3.6.1.5.5.7.1.{number}"), bytes.fromhex(digits)
    )


def crl(uri):
    return x509.CRLDistributionPoints(
        [x509.DistributionPoint([x509.UniformResourceIdentifier(uri)], None, None, None)]
    )


def issuers(uri):
    return [
        x509.AccessDescription(
            x509.AuthorityInformationAccessOID.CA_ISSUERS, x509.UniformResourceIdentifier(uri)
        )
    ]


def policy(oid):
    return x509.CertificatePolicies([x509.PolicyInformation(x509.ObjectIdentifier(oid), None)])


def certificate(subject="CN=ROUTER-0000FBF0", key=ROUTER.public, issuer=ISSUER, days=1, **changes):
    """A right one, but for the extensions that are changed, added, or left out as None."""
    extensions = {
        "ski": (x509.SubjectKeyIdentifier.from_public_key(key), False),
        "aki": (x509.AuthorityKeyIdentifier(bytes(20), None, None), False),
        "usage": (x509.KeyUsage(True, *[False] * 8), True),
        "eku": (ROUTER_USAGE, False),
        "crl": (crl("rsync://a.example/a.crl"), False),
        "aia": (x509.AuthorityInformationAccess(issuers("rsync://a.example/a.cer")), False),
        "policy": (policy("1.3.6.1.5.5.7.14.2"), True),
        "ases": (raw(8, "3009a0073005020300fbf0"), True),
    } | changes
    end = datetime.now(UTC) + timedelta(days)
    names = map(x509.Name.from_rfc4514_string, ("CN=CA", subject))
    builder = x509.CertificateBuilder(*names, key, 1, end - timedelta(30), end)
    for each in filter(None, extensions.values()):
        builder = builder.add_extension(*each)
    return builder.sign(issuer, hashes.SHA256()).public_bytes(Encoding.DER)


def request(*extensions, key=ROUTER.private, algorithm=hashes.SHA256):
    builder = x509.CertificateSigningRequestBuilder(x509.Name([]))
    for each in extensions:
        builder = builder.add_extension(each, critical=False)
    return builder.sign(key, algorithm()).public_bytes(Encoding.DER)


def damaged(der):
    return der[:-1] + bytes([der[-1] ^ 1])


BROKEN = [
    ("RFC 8209 3.1.3.1", certificate(more=(x509.BasicConstraints(False, None), True))),
    ("RFC 8209 3.1.3.2", certificate(eku=None)),
    ("RFC 8209 3.1.3.2", certificate(eku=(ROUTER_USAGE, True))),
    ("RFC 8209 3.1.3.2", certificate(eku=(OTHER_USAGE, False))),
    (
        "RFC 8209 3.1.3.3",
        certificate(more=(x509.SubjectInformationAccess(issuers("rsync://a/")), False)),
    ),
    ("RFC 8209 3.1.3.4", certificate(more=(raw(7, "30083006040200010500"), True))),
    ("RFC 8209 3.1.3.5", certificate(ases=None)),
    ("RFC 8209 3.1.3.5", certificate(ases=(raw(8, "3004a0020500"), True))),
    ("RFC 8209 3.1.3.5", certificate(ases=(raw(8, "3004a0023000"), True))),
    ("RFC 3779 3.2.3.4", certificate(ases=(raw(8, "300aa0083006020105020101"), True))),
    ("RFC 8608 2", certificate(issuer=ROUTER.private)),
    ("RFC 8608 3.1.1", certificate(key=ISSUER.public_key())),
    ("RFC 8608 3.1.1", certificate(key=Key(curve=ec.SECP256K1()).public)),
    ("RFC 6487 4.5", certificate("CN=ROUTER-0000FBF0,O=Example")),
    ("RFC 6487 4.8", certificate(more=(x509.OCSPNoCheck(), False))),
    ("RFC 6487 4.8.2", certificate(ski=(x509.SubjectKeyIdentifier(bytes(20)), False))),
    ("RFC 6487 4.8.3", certificate(aki=None)),
    ("RFC 6487 4.8.4", certificate(usage=(x509.KeyUsage(True, True, *[False] * 7), True))),
    ("RFC 6487 4.8.6", certificate(crl=(crl("https://a.example/a.crl"), False))),
    ("RFC 6487 4.8.7", certificate(aia=None)),
    ("RFC 6487 4.8.9", certificate(policy=(policy("1.2.3"), True))),
    ("RFC 5280 4.1", certificate() + b"\n"),
    ("RFC 2986 3", damaged(request())),
    ("RFC 8209 3.2", request(OTHER_USAGE)),
    ("RFC 8608 2.2.1", request(algorithm=hashes.SHA384)),
    ("RFC 6487 6.3", request(x509.OCSPNoCheck())),
]


def test_check_names_each_rule_that_is_broken(tmp_path):
    cli = Cli(tmp_path)
    for i, (_, saved) in enumerate(BROKEN):
        cli.write(f"all/{i:02}.cer", saved)
    result = cli("check all --json", status=1)
    assert [(row["result"], row["rule"]) for row in result.rows] == [
        ("broken", rule) for rule, _ in BROKEN
    ]
    assert "No chain is checked" in result.err


def test_check_passes_what_is_right_and_gives_advice(cli):
    cli("key create r --as 64496")
    ours = cli("key csr r --router-id 192.0.2.1").out
    for saved in (certificate(), request(), request(ROUTER_USAGE), *as_saved(ours).values()):
        assert cli("check - --json", stdin=saved).json["result"] == "ok"
    for saved, advice in [
        (certificate("CN=edge"), "should be ROUTER-"),
        (certificate(days=-1), "expired"),
        (request(x509.BasicConstraints(True, None)), "asks to be a CA"),
    ]:
        ok, row = cli("check - --json", stdin=saved).rows
        assert (ok["result"], row["result"]) == ("ok", "advice") and advice in row["detail"]


def test_check_counts_what_else_a_folder_holds(tmp_path):
    cli = Cli(tmp_path)
    for name, saved in {
        "a.CER": certificate(),
        "ca.cer": certificate(
            key=ISSUER.public_key(), eku=None, more=(x509.BasicConstraints(True, None), True)
        ),
        "a.roa": b"x",
        "key.pem": ROUTER.pem,
    }.items():
        cli.write(f"repository/{name}", saved)
    assert "checked 1, of which 0 break a rule; skipped 3" in cli("check repository").err
    cli("check repository/ca.cer", status=1)
    cli.write("repository/cut.cer", certificate()[:-1])
    assert "cut.cer,,,error" in cli("check repository --csv", status=2).out
    cli.write("other/a.roa", b"x")
    assert "no router certificate" in cli.error("check other")


def test_check_on_real_files(tmp_path):
    cli, folder = Cli(tmp_path), public_data("router-keys")
    rows = cli("check --json", folder / "as-range.cer", folder / "router-csr.der").rows
    assert [row["kind"] for row in rows if row["result"] == "ok"] == ["certificate", "request"]
    rules = {row["rule"] for row in cli("check --json", folder / "nist-vault", status=1).rows}
    assert {"RFC 8209 3.1.3.1", "RFC 8209 3.1.3.2", "RFC 8209 3.1.3.5"} <= rules
