"""The audit log: what it records, and that nothing happens to a key without its line."""

import json
import os
import shutil
import signal

import pytest
from grpc import StatusCode
from pathseal.v1.crypto_pb2 import BatchSignRequest, SignRequest, StreamSignRequest, VerifyRequest
from pathseal.v1.keys_pb2 import DeleteKeyRequest, ListKeysRequest

from tests.e2e.callers import ROUTER, create, naming, tls_server, uses_of_private_keys
from tests.e2e.harness import (
    METHODS,
    PATIENCE,
    fails,
    refusal,
    serve,
    status_of,
    wait_for,
)
from tests.e2e.oracle import Key
from tests.e2e.pki import grant

DENIED, UNAVAILABLE = StatusCode.PERMISSION_DENIED, StatusCode.UNAVAILABLE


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


@pytest.mark.parametrize(("kind", "certificate"), [("anonymous", None), ("other", ROUTER)])
def test_denials_cannot_flood_the_audit_log(tmp_path, kind, certificate):
    with tls_server(tmp_path, flags=["--audit-log", tmp_path / "audit"]) as server:
        stranger = server.connect(certificate)
        assert all(status_of(stranger, METHODS["Sign"]) == DENIED for _ in range(500))
        create(server, "k")
    lines = lines_of(tmp_path / "audit")
    left_out = sum(line.get(f"{kind}_denials_left_out", 0) for line in lines)
    assert left_out > 0 and left_out + len(lines) == 501


def test_a_conversion_needs_its_line_too(tmp_path):
    (tmp_path / "secret").write_bytes(os.urandom(32))
    convert = ["--convert-keys", "--store-key", tmp_path / "secret", "--audit-log"]
    assert "audit log" in refusal(*convert, "/dev/full")
    refusal(*convert, tmp_path / "audit")  # There is no store.
    assert [line["method"] for line in lines_of(tmp_path / "audit")] == ["--convert-keys"]


def test_no_key_is_used_or_changed_without_its_line(tmp_path):
    (log := tmp_path / "logs/audit").parent.mkdir()
    with serve("--audit-log", log) as server:
        uses, key = uses_of_private_keys(server), Key()
        before = server.keys.ListKeys(ListKeysRequest())
        shutil.rmtree(log.parent)
        assert {name: call() for name, (_, call) in uses.items()} == dict.fromkeys(
            uses, UNAVAILABLE
        )
        signer = uses["Sign"][0]
        for change in (
            lambda: create(server, "new"),
            lambda: key.store(server),
            lambda: server.keys.DeleteKey(DeleteKeyRequest(name=signer.name, ski=signer.ski)),
        ):
            with fails(UNAVAILABLE, "audit log"):
                change()
        assert server.keys.ListKeys(ListKeysRequest()) == before
        assert len(os.listdir(server.state_dir / "keys")) == len(before.keys)
        assert server.metric("pathseal_operations_total", result="ok") == 0
        assert server.metric("pathseal_audit_lines_lost_total") == len(uses) + 3
        assert server.log().count("Cannot write to the audit log") == 1
        assert server.crypto.Verify(
            VerifyRequest(key=key.ref, message=b"", signature=key.sign(b""))
        ).valid

        log.parent.mkdir()
        assert {call() for _, call in uses.values()} == {StatusCode.OK}
    assert [(line["method"], line["items"]) for line in lines_of(log)] == [
        (name, 1) for name in uses
    ]


def test_a_change_that_fails_after_its_line_gets_a_second(tmp_path):
    with serve("--audit-log", tmp_path / "audit") as server:
        (server.state_dir / "keys/k.key").touch()
        with fails(StatusCode.ALREADY_EXISTS):
            create(server, "k")
    assert [line["status"] for line in lines_of(tmp_path / "audit")] == ["OK", "ALREADY_EXISTS"]


def test_a_full_disk_stops_changes():
    with serve("--audit-log", "/dev/full") as server, fails(UNAVAILABLE, "audit log"):
        create(server, "k")


def test_a_fifo_hangs_nothing_without_a_reader_or_with_one_that_stops(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with serve("--audit-log", pipe) as server:
        server.process.send_signal(signal.SIGHUP)
        with fails(UNAVAILABLE, "audit log"):
            create(server, "k")
        request, signed = SignRequest(key_name="k", message=b""), 0
        with open(pipe, "r+b", 0) as reader:
            create(server, "k")
            with fails(UNAVAILABLE, "audit log"):
                while server.crypto.Sign(request, timeout=PATIENCE):
                    signed += 1
            assert reader.read(1 << 20).count(b'"Sign"') == signed > 0
            assert server.crypto.Sign(request, timeout=PATIENCE).signature
        with fails(UNAVAILABLE, "audit log"):
            server.crypto.Sign(request, timeout=PATIENCE)


def test_a_key_file_is_no_audit_log(tmp_path):
    (tmp_path / "key").write_bytes(Key().pem)
    assert "holds a private key" in refusal("--audit-log", tmp_path / "key")
