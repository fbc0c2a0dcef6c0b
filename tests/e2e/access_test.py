"""Who may do what: TLS, the policy and the client socket."""

import os
import queue
import re
import signal
import socket
import ssl
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.serialization import Encoding
from grpc import StatusCode
from pathseal.v1.crypto_pb2 import SignRequest, StreamSignRequest
from pathseal.v1.keys_pb2 import ListKeysRequest

from tests.e2e.callers import AUTHORITY, ROUTER, create, naming, tls_server
from tests.e2e.harness import (
    METHODS,
    PATIENCE,
    SERVING,
    Client,
    fails,
    free_address,
    refusal,
    serve,
    short_folder,
    status_of,
    wait_for,
)
from tests.e2e.pki import Certificate, grant, policy, tls_flags

DENIED = StatusCode.PERMISSION_DENIED

# The manual is the statement of the rules that these tests hold the server to.
RULES = dict(
    re.findall(
        r"^\| `([A-Z][a-z]\w+)` \| `?(\w+)`? \|", Path("docs/server.md").read_text(), re.MULTILINE
    )
)
OPERATIONS = sorted(set(RULES.values()) - {"none"})


def denied_methods(client, key="k"):
    return {
        name
        for name, method in METHODS.items()
        if status_of(client, method, naming(method, key)) == DENIED
    }


def needing(*operations):
    return {name for name, rule in RULES.items() if rule in operations}


def test_every_rpc_has_a_rule_and_obeys_it(tmp_path):
    assert set(RULES) == set(METHODS)
    grants = [grant(f"spiffe://lab/{operation}", operation, "k*") for operation in OPERATIONS]
    with tls_server(tmp_path, *grants) as server:
        assert denied_methods(server) == set()
        for operation in OPERATIONS:
            client = server.connect(
                Certificate(AUTHORITY, "other.example", f"spiffe://lab/{operation}")
            )
            on_no_key = {"ListFailures" if operation == "failures" else "ListKeys"}
            granted = on_no_key if operation == "failures" else needing(operation, "read")
            assert denied_methods(client) == needing(*OPERATIONS) - granted
            assert denied_methods(client, "other") == needing(*OPERATIONS) - on_no_key
        by_common_name = Certificate(AUTHORITY, common_name="spiffe://lab/sign")
        for stranger in (None, ROUTER, by_common_name):
            assert denied_methods(server.connect(stranger)) == needing(*OPERATIONS)


def test_plaintext_tcp_answers_only_the_open_methods():
    address = free_address()
    with serve("--listen", address) as server:
        assert denied_methods(Client(address)) == needing(*OPERATIONS)
        assert server.metric("pathseal_requests_total", code="PERMISSION_DENIED") == len(
            needing(*OPERATIONS)
        )
        assert Client(address).status() == SERVING


def test_the_client_socket_uses_keys_but_does_not_manage_them():
    with (
        short_folder() as folder,
        serve("--client-socket", folder / "s", "--client-group", str(os.getgid())) as server,
    ):
        assert (folder / "s").stat().st_mode & 0o777 == 0o660
        assert server.socket.stat().st_mode & 0o077 == 0
        assert denied_methods(Client(f"unix:{folder}/s")) == needing(*OPERATIONS) - needing(
            "read", "sign", "path_sign", "ecdh"
        )
        assert "another server" in refusal("--client-socket", folder / "s")
        assert "must differ" in refusal(
            "--client-socket", folder / "pathseald.sock", state_dir=folder
        )


def test_only_a_trusted_certificate_gets_a_connection(tmp_path):
    with tls_server(tmp_path, grant("r1.example", "sign", "*")) as server:
        assert server.connect(ROUTER).status() == SERVING
        assert Client(server.address).status() is None
        for bad in (
            Certificate(Certificate(), "r1.example"),
            Certificate(AUTHORITY, "r1.example", days=-1),
        ):
            assert status_of(server.connect(bad), METHODS["Sign"]) == StatusCode.UNAVAILABLE


def test_the_last_name_in_a_request_is_the_one_checked(tmp_path):
    with tls_server(tmp_path, grant("r1.example", "sign", "mine")) as server:
        create(server, "mine", "theirs")
        client = server.connect(ROUTER)
        for method in (METHODS["BatchSign"], METHODS["StreamSign"]):
            mine, theirs = naming(method, "mine"), naming(method, "theirs")
            assert status_of(client, method, mine + theirs) == DENIED
            assert status_of(client, method, theirs + mine) == StatusCode.OK


def test_a_list_shows_only_granted_keys(tmp_path):
    with tls_server(tmp_path, grant("r1.example", "sign", "*-1")) as server:
        create(server, "a-1", "a-2", "b-1", "b-2")
        keys = server.connect(ROUTER).keys
        first = keys.ListKeys(ListKeysRequest(page_size=1))
        second = keys.ListKeys(ListKeysRequest(page_size=1, page_token=first.next_page_token))
        assert [key.name for key in [*first.keys, *second.keys]] == ["a-1", "b-1"]
        assert not second.next_page_token


def test_a_withdrawn_grant_stops_open_streams(tmp_path):
    with tls_server(tmp_path, grant("r1.example", "sign", "a", "b")) as server:
        create(server, "a", "b", "c")
        client = server.connect(ROUTER)
        inboxes = {name: queue.SimpleQueue() for name in "ab"}
        streams = {
            name: client.crypto.StreamSign(iter(inbox.get, None)) for name, inbox in inboxes.items()
        }

        def sign(stream, key):
            inboxes[stream].put(
                StreamSignRequest(batch={"key_name": key, "items": [{"message": b""}]})
            )
            return next(streams[stream])

        assert sign("a", "c").error.code == DENIED.value[0]
        assert all(sign(name, name).batch.signatures for name in "ab")
        (tmp_path / "policy").write_bytes(policy(grant("r1.example", "sign", "b")))
        with fails(DENIED, 'sign on "a" to "r1.example"'):
            next(streams["a"])
        assert sign("b", "b").batch.signatures
        for inbox in inboxes.values():
            inbox.put(None)


def test_files_reload_and_a_broken_one_keeps_the_last_good(tmp_path):
    with tls_server(tmp_path, grant("r1.example", "sign", "k")) as server:
        create(server, "k")
        request = SignRequest(key_name="k", message=b"")

        def change(current, **files):
            for name, content in files.items():
                (tmp_path / name.replace("_", "-")).write_bytes(content)
            server.process.send_signal(signal.SIGHUP)
            wait_for(lambda: server.metric("pathseal_access_files_current") == current, "a reload")

        successor = Certificate()
        renewed = Certificate(successor, "localhost")
        old = server.connect(ROUTER)
        assert old.crypto.Sign(request).signature
        for name, broken in {
            "policy": b'{"grants": [',
            "tls-cert": renewed.pem,
            "tls-key": renewed.key[:99],
            "client-ca": AUTHORITY.pem[:99],
        }.items():
            good = (tmp_path / name).read_bytes()
            change(False, **{name: broken})
            assert server.connect(ROUTER).crypto.Sign(request).signature
            change(True, **{name: good})
            assert re.search(f"{name}.*last good", server.log())

        # Without a signal, and in the forms that people save.
        (tmp_path / "tls-cert").write_bytes(renewed.x509.public_bytes(Encoding.DER))
        (tmp_path / "tls-key").write_bytes(
            renewed.key.decode().replace("\n", "\r\n").encode("utf-8-sig")
        )
        (tmp_path / "client-ca").write_bytes(successor.pem.decode().encode("utf-16"))
        newcomer = Certificate(successor, "R1.example")
        wait_for(lambda: server.connect(newcomer, successor).status() == SERVING, "the new files")
        assert server.connect(newcomer, successor).crypto.Sign(request).signature
        assert server.connect(ROUTER, successor).status() is None
        with fails(DENIED, "authority is not trusted"):
            old.crypto.Sign(request)


@contextmanager
def signing_stream(client):
    """Yields one that has signed a batch with the key "k", and stays open."""
    inbox = queue.SimpleQueue()
    inbox.put(StreamSignRequest(batch={"key_name": "k", "items": [{"message": b""}]}))
    stream = client.crypto.StreamSign(iter(inbox.get, None), timeout=PATIENCE)
    try:
        assert next(stream).batch.signatures
        yield stream
    finally:
        inbox.put(None)


@pytest.mark.parametrize("brief", ["client", "intermediate"])
def test_rights_end_when_a_certificate_expires(tmp_path, brief):
    with tls_server(tmp_path, grant("r1.example", "sign", "k")) as server:
        create(server, "k")
        days = {"client": 1, "intermediate": 1} | {brief: 5 / 86400}
        intermediate = Certificate(AUTHORITY, days=days["intermediate"], is_authority=True)
        router = Certificate(intermediate, "r1.example", days=days["client"])
        router.pem += intermediate.pem
        client = server.connect(router)
        with signing_stream(client) as stream, fails(DENIED, "has expired"):
            next(stream)
        end = min(each.x509.not_valid_after_utc for each in (router, intermediate))
        assert time.time() >= end.timestamp()
        assert denied_methods(client) == needing(*OPERATIONS)
        assert server.connect(router).status() is None


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("client-ca", Certificate().pem),
        ("client-ca", None),
        ("client-ca", b"# None left.\n"),
        ("policy", None),
        ("policy", b"\n"),
    ],
    ids=["other authority", "no authority", "empty authority", "no policy", "empty policy"],
)
def test_rights_end_when_their_file_is_withdrawn(tmp_path, name, content):
    with tls_server(tmp_path, grant("r1.example", "sign", "k")) as server:
        create(server, "k")
        client, file = server.connect(ROUTER), tmp_path / name
        good = file.read_bytes()
        with signing_stream(client) as stream:
            (tmp_path / "tls-cert").write_text("A broken file holds up no other.")
            file.unlink() if content is None else file.write_bytes(content)
            with fails(DENIED):
                next(stream)
        assert denied_methods(client) == needing(*OPERATIONS)
        file.write_bytes(good)
        wait_for(lambda: "Sign" not in denied_methods(client), "the rights to return")


def test_replacing_the_policy_in_two_steps_ends_no_stream(tmp_path):
    with tls_server(tmp_path, grant("r1.example", "sign", "k")) as server:
        create(server, "k")
        with signing_stream(server.connect(ROUTER)) as stream:
            (tmp_path / "policy").rename(tmp_path / "aside")
            server.process.send_signal(signal.SIGHUP)
            wait_for(lambda: "No such file" in server.log(), "the gap to be seen")
            (tmp_path / "aside").rename(tmp_path / "policy")
            wait_for(lambda: server.metric("pathseal_access_files_current"), "the new file")
            assert stream.is_active()


@pytest.mark.parametrize("version", [ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3])
def test_no_tls_session_is_resumed(tmp_path, version):
    (tmp_path / "client").write_bytes(ROUTER.pem + ROUTER.key)
    context = ssl.create_default_context(cadata=AUTHORITY.pem.decode())
    context.load_cert_chain(tmp_path / "client")
    context.set_alpn_protocols(["h2"])
    context.maximum_version, session = version, None
    with tls_server(tmp_path) as server:
        for _ in range(2):
            plain = socket.create_connection(server.address.split(":"), PATIENCE)
            with context.wrap_socket(plain, server_hostname="localhost", session=session) as tls:
                tls.sendall(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n")
                assert tls.recv(100)  # TLS 1.3 sends its tickets before this.
                assert not tls.session_reused
                session = tls.session


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("policy", b'{"grant": []}', 'unknown member "grant"'),
        ("tls-key", ROUTER.key, "not the key of"),
        ("tls-cert", ROUTER.key, "no CERTIFICATE"),
        ("client-ca", b"text", "X.509"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_broken_file_stops_the_start(tmp_path, name, content, words):
    flags = tls_flags(tmp_path, AUTHORITY)
    (tmp_path / name).write_bytes(content)
    assert re.search(f"{name}.*{words}", refusal("--listen", free_address(), *flags))
