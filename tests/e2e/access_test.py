"""Who may do what: TLS, the policy, the client socket and the audit log."""

import json
import os
import queue
import re
import signal
from contextlib import contextmanager
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.serialization import Encoding
from google.protobuf.message_factory import GetMessageClass
from grpc import StatusCode
from pathseal.v1.crypto_pb2 import BatchSignRequest, SignRequest, StreamSignRequest
from pathseal.v1.keys_pb2 import CreateKeyRequest, DeleteKeyRequest, ListKeysRequest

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
AUTHORITY = Certificate()
ROUTER = Certificate(AUTHORITY, "r1.example")

# The manual is the statement of the rules that these tests hold the server to.
RULES = dict(
    re.findall(
        r"^\| `([A-Z][a-z]\w+)` \| `?(\w+)`? \|", Path("docs/server.md").read_text(), re.MULTILINE
    )
)
OPERATIONS = sorted(set(RULES.values()) - {"none"})


@contextmanager
def tls_server(folder, *grants, flags=()):
    address = free_address()
    with serve("--listen", address, *tls_flags(folder, AUTHORITY, *grants), *flags) as server:
        server.connect = lambda client=None, trust=AUTHORITY: Client(
            address, trust.trusted_by(client), ssl_target_name_override="localhost"
        )
        server.address = address
        yield server


def naming(method, key):
    """A request that names the key, if the method's can."""
    request = GetMessageClass(method.input_type)()
    inner = request.batch if method.client_streaming else request
    for field in {"key_name", "name"} & set(inner.DESCRIPTOR.fields_by_name):
        setattr(inner, field, key)
    return request.SerializeToString()


def denied_methods(client, key="k"):
    return {
        name
        for name, method in METHODS.items()
        if status_of(client, method, naming(method, key)) == DENIED
    }


def needing(*operations):
    return {name for name, rule in RULES.items() if rule in operations}


def create(server, *names):
    return [server.keys.CreateKey(CreateKeyRequest(name=name)) for name in names]


def test_every_rpc_has_a_rule_and_obeys_it(tmp_path):
    assert set(RULES) == set(METHODS)
    grants = [grant(f"spiffe://lab/{operation}", operation, "k*") for operation in OPERATIONS]
    with tls_server(tmp_path, *grants) as server:
        assert denied_methods(server) == set()
        for operation in OPERATIONS:
            client = server.connect(
                Certificate(AUTHORITY, "other.example", f"spiffe://lab/{operation}")
            )
            assert denied_methods(client) == needing(*OPERATIONS) - needing(operation, "read")
            assert denied_methods(client, "other") == needing(*OPERATIONS) - {"ListKeys"}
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
        assert denied_methods(Client(f"unix:{folder}/s")) == needing(
            "create", "import", "delete", "csr"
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
            "client-ca": b"",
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
        assert old.crypto.Sign(request).signature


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


def lines_of(log):
    return [json.loads(line) for line in log.read_text().splitlines()]


def test_the_audit_log_has_a_line_for_each_batch(tmp_path):
    log = tmp_path / "audit"
    with tls_server(
        tmp_path, grant("r1.example", "sign", "k"), flags=["--audit-log", log]
    ) as server:
        [key] = create(server, "k")
        client = server.connect(ROUTER)
        batch = BatchSignRequest(key_name="k", items=[{"message": b""}] * 300 + [{}])
        list(client.crypto.StreamSign(iter([StreamSignRequest(batch=batch)] * 2)))
        forged = '"}\n{"method":"DeleteKey\x1b[2J\u2028'
        for name in (forged, "x" * 129):
            with fails(DENIED):
                client.crypto.Sign(SignRequest(key_name=name))
        for unlogged in ("GetKey", "Verify", "ListKeys"):
            status_of(client, METHODS[unlogged], naming(METHODS[unlogged], "k"))
        log.rename(tmp_path / "rotated")
        server.process.send_signal(signal.SIGHUP)
        wait_for(log.exists, "a new log")
        server.keys.DeleteKey(DeleteKeyRequest(name="k", ski=key.ski))

    lines = lines_of(tmp_path / "rotated") + lines_of(log)
    fields = ("listener", "identities", "method", "key", "items", "status")
    router = ("tcp", ["r1.example"])
    assert [tuple(map(line.get, fields)) for line in lines] == [
        ("socket", None, "CreateKey", "k", 1, "OK"),
        *[(*router, "StreamSign", "k", 300, "OK")] * 2,
        (*router, "Sign", forged, 0, "PERMISSION_DENIED"),
        (*router, "Sign", None, 0, "PERMISSION_DENIED"),
        ("socket", None, "DeleteKey", "k", 1, "OK"),
    ]
    assert lines[1]["address"].startswith("127.0.0.1:")
    assert (tmp_path / "rotated").read_text().isascii()
    assert log.stat().st_mode & 0o777 == 0o600


def test_strangers_cannot_flood_the_audit_log(tmp_path):
    address, log = free_address(), tmp_path / "audit"
    with serve("--listen", address, "--audit-log", log) as server:
        stranger = Client(address)
        assert all(status_of(stranger, METHODS["Sign"]) == DENIED for _ in range(500))
        create(server, "k")
    lines = lines_of(log)
    left_out = sum(line.get("anonymous_denials_left_out", 0) for line in lines)
    assert left_out > 0 and left_out + len(lines) == 501


def test_a_full_disk_under_the_audit_log_is_counted():
    with serve("--audit-log", "/dev/full") as server:
        create(server, "a", "b")
        assert server.metric("pathseal_audit_lines_lost_total") == 2
        assert server.log().count("Cannot write to the audit log") == 1


def test_an_audit_pipe_that_nobody_reads_does_not_stop_signing(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with open(tmp_path / "pipe", "r+b", 0), serve("--audit-log", tmp_path / "pipe") as server:
        create(server, "k")
        for _ in range(1000):
            server.crypto.Sign(SignRequest(key_name="k", message=b""), timeout=PATIENCE)
        assert server.metric("pathseal_audit_lines_lost_total") > 0
