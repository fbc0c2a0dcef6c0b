"""The manual's recipes for the PKCS #11 module, with real callers and independent checks."""

import base64
import re
import signal
import socket
import ssl
import zipfile
from pathlib import Path

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from pathseal.v1.keys_pb2 import GetKeyRequest, ListKeysRequest

from tests.e2e.callers import tls_server, tls_variables
from tests.e2e.harness import PATIENCE, free_address, running, serve, wait_for
from tests.e2e.oracle import verifies
from tests.e2e.pki import grant
from tests.plugins.hosts import Shell, need, recipe

MESSAGE = b"release 1.0\n" * 1000


@pytest.fixture
def server():
    with serve() as server:
        yield server


@pytest.fixture
def shell(server, tmp_path):
    (tmp_path / "file").write_bytes(MESSAGE)
    return Shell(tmp_path, server.target)


def public_key(server, name):
    return server.keys.GetKey(GetKeyRequest(name=name)).public_key


def spki_of(key):
    return key.public_bytes(
        serialization.Encoding.DER, serialization.PublicFormat.SubjectPublicKeyInfo
    )


def signatures_by(server, name):
    return server.metric("pathseal_usage_total", key=name, operation="sign", result="ok")


def test_openssl_signs_files_and_certificates(server, shell):
    need("openssl")
    shell(recipe("OpenSSL"))
    assert verifies(public_key(server, "ca"), shell.read("file.sig"), MESSAGE)
    ca, web = (x509.load_pem_x509_certificate(shell.read(f"{n}.pem")) for n in ["ca", "web"])
    assert spki_of(ca.public_key()) == public_key(server, "ca")
    ca.verify_directly_issued_by(ca)
    web.verify_directly_issued_by(ca)


@pytest.mark.parametrize(
    "curve, digest", [("P-521", hashes.SHA1()), ("secp256k1", hashes.SHA512())]
)
def test_openssl_signs_with_any_hash_on_any_curve(server, shell, curve, digest):
    need("openssl")
    shell(f"""pathseal key create k --curve {curve}
        openssl dgst -{digest.name} -engine pkcs11 -keyform engine \\
          -sign 'pkcs11:object=k' -out file.sig file""")
    assert verifies(public_key(server, "k"), shell.read("file.sig"), MESSAGE, digest)


def test_nginx_with_several_workers_and_a_reload(server, shell):
    need("openssl", "nginx")
    shell(recipe("OpenSSL"))
    address, folder = free_address(), shell.folder
    kinds = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
    paths = "".join(f"{kind}_temp_path {folder};" for kind in kinds)
    (folder / "nginx.conf").write_text(
        f"daemon off; user {folder.owner()}; worker_processes 3; pid pid; error_log stderr;"
        + "events {}"
        + recipe("nginx")
        .replace("http {", "http { access_log off;" + paths)
        .replace("127.0.0.1:8443 ssl;", f"{address} ssl reuseport; return 200 $pid;")
    )
    trust = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    trust.load_verify_locations(folder / "ca.pem")
    host, port = address.split(":")
    workers = set()

    def count_workers():
        assert nginx.poll() is None
        try:
            plain = socket.create_connection((host, port), PATIENCE)
        except ConnectionRefusedError:
            return 0
        with trust.wrap_socket(plain, server_hostname="localhost") as connection:
            connection.sendall(b"GET /\r\n")
            workers.add(connection.recv(100))
        return len(workers)

    def children():
        return set(Path(f"/proc/{nginx.pid}/task/{nginx.pid}/children").read_text().split())

    with running("nginx", "-p", folder, "-c", "nginx.conf", env=shell.env) as nginx:
        try:
            wait_for(lambda: count_workers() == 3, "each worker to sign")
            old = children()
            nginx.send_signal(signal.SIGHUP)
            wait_for(lambda: children().isdisjoint(old), "the old workers to end")
            wait_for(lambda: count_workers() == 6, "each new worker to sign")
        finally:
            nginx.terminate()
            assert nginx.wait(PATIENCE) == 0
    assert signatures_by(server, "web") >= 6


def test_opensc_makes_a_key_and_signs(server, shell):
    need("pkcs11-tool")
    listing = shell(recipe("OpenSC"))
    assert "never extractable" in listing and "0a0b" in listing
    assert verifies(public_key(server, "tool"), shell.read("file.sig"), MESSAGE, hashes.SHA384())


def test_gnutls(server, shell):
    need("p11tool")
    assert "Verifying against public key in the token... ok" in shell(recipe("GnuTLS"))
    assert signatures_by(server, "mail") == 1


def test_an_ssh_authority(server, shell):
    need("ssh-keygen")
    shell("pathseal key create other; pathseal key create edge --as 64500")
    shell(recipe("An SSH authority"))
    certificate = serialization.load_ssh_public_identity(shell.read("id-cert.pub"))
    certificate.verify_cert_signature()
    assert spki_of(certificate.signature_key()) == public_key(server, "ssh-ca")


def test_an_ssh_agent_is_shown_only_its_keys(server, shell):
    need("ssh-agent")
    shell("pathseal key create strange --curve secp256k1")
    (line,) = re.findall(r"^ecdsa-.* ssh-user$", shell(recipe("An SSH agent")), re.MULTILINE)
    shown = serialization.load_ssh_public_key(line.encode())
    assert spki_of(shown) == public_key(server, "ssh-user")


def test_knot_signs_a_zone_under_the_manuals_grant(tmp_path):
    need("kzonesign", "dnssec-verify")
    (tmp_path / "example.zone").write_text("""$TTL 3600
example. SOA ns.example. hostmaster.example. 1 7200 3600 1209600 3600
example. NS ns.example.
ns.example. A 192.0.2.1
""")
    with tls_server(tmp_path, grant("r1.example", "sign create delete", "pkcs11-*")) as server:
        shell = Shell(tmp_path, server.address, **tls_variables(tmp_path))
        shell(recipe("Knot DNS"))
        stored = server.keys.ListKeys(ListKeysRequest()).keys
    assert "Zone fully signed" in shell("dnssec-verify -o example example.zone")
    points = [base64.b64encode(key.public_key[-64:]) for key in stored]
    assert len(points) == 2 and all(point in shell.read("example.zone") for point in points)


def test_jarsigner(shell):
    need("openssl", "jarsigner", "keytool")
    with zipfile.ZipFile(shell.folder / "app.jar", "w") as jar:
        jar.writestr("file", MESSAGE)
    shell(recipe("OpenSSL") + recipe("Java"))
    store = "-keystore trusted.p12 -storepass secret"
    shell(f"keytool -importcert -noprompt -alias ca -file ca.pem {store}")
    assert "jar verified." in shell(f"jarsigner -verify -strict {store} app.jar")
