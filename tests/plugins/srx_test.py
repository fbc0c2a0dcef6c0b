"""The SRx plug-in as a library: key vaults, the server's keys, and hosts in trouble."""

import ctypes
import multiprocessing
import os
import re
import resource
import signal
import struct
from contextlib import suppress
from pathlib import Path

import grpc
import pytest
from cryptography.hazmat.primitives.serialization import load_der_private_key
from pathseal.v1.keys_pb2 import DeleteKeyRequest, ImportKeyRequest, ListKeysRequest

from tests.cli.command import as_saved
from tests.e2e.callers import ROUTER, tls_server, tls_variables
from tests.e2e.harness import PATIENCE, public_data, serve, short_folder, wait_for
from tests.e2e.oracle import Key, SignedPath
from tests.e2e.pki import Certificate, grant
from tests.plugins.srx import LOCAL, Host

KEY_NOT_FOUND, SYNTAX = 2, 0x800000
SERVER_FAILED, BAD_SETTING, INTERNAL = 0x10000000, 0x20000000, 0x80000000
ORIGIN, OWN = Key(64496), Key(LOCAL)
RECEIVED = SignedPath().extended(ORIGIN, LOCAL)


def in_a_host_of_its_own(test):
    """For a test that changes its process, or counts its lines."""
    child = multiprocessing.get_context("spawn").Process(target=test, daemon=True)
    child.start()
    child.join(PATIENCE)
    assert child.exitcode == 0


def write_vault(folder):
    for key, extension, content in [(ORIGIN, "cert", ORIGIN.spki), (OWN, "der", OWN.pkcs8)]:
        name = key.ski.hex().upper()
        path = folder / name[:2] / name[2:6] / f"{name[6:]}.{extension}"
        path.parent.mkdir(parents=True)
        path.write_bytes(content)


@pytest.mark.parametrize("form", as_saved(""))
def test_a_vault_as_people_save_it(tmp_path, form):
    write_vault(tmp_path)
    for name, key in [("public", ORIGIN), ("private", OWN)]:
        (tmp_path / name).write_bytes(as_saved(f"# Keys\n{key.asn}-SKI: {key.ski.hex()}\n")[form])
    host = Host(f"PUB:{tmp_path}/public;PRIV:{tmp_path}/private")
    assert host.started == (1, 0)
    assert host.validate(RECEIVED) == (1, 0)
    assert host.signs_well(RECEIVED, OWN)


def test_nists_own_vault():
    vault = public_data("router-keys/nist-vault")
    host = Host(f"PUB:{vault}/ski-list.txt;PRIV:{vault}/priv-ski-list.txt")
    listed = re.findall(r"^(\d+)-SKI: *(\w+)", (vault / "priv-ski-list.txt").read_text(), re.M)
    assert listed
    for asn, ski in listed:
        saved = (vault / ski[:2] / ski[2:6] / f"{ski[6:]}.der").read_bytes()
        key = Key(int(asn), private=load_der_private_key(saved, None))
        assert host.validate(SignedPath().extended(key, LOCAL)) == (1, 0)
        assert host.signs_well(SignedPath(), key)


def test_what_is_wrong_with_a_vault_is_said(tmp_path, capfd):
    write_vault(tmp_path)
    (tmp_path / "list").write_text(f"1-SKI: {'ab' * 20}\n64496-SKI: {ORIGIN.ski.hex()}\nwhat\n")
    host = Host(f"PUB:{tmp_path}/list;PRIV:{tmp_path}/absent")
    assert host.validate(RECEIVED) == (1, 0)
    assert Host("list").started == (0, BAD_SETTING)
    said = capfd.readouterr().err.splitlines()
    assert len(said) == 4
    for line, cause in zip(said, ["ABAB.cert", "what", "absent", "PUB:FILE"], strict=True):
        assert line.startswith("pathseal: init: ") and cause in line


def test_the_server_signs_by_ski_through_a_restart(monkeypatch, capfd):
    with short_folder() as state:
        with serve(state_dir=state) as server:
            monkeypatch.setenv("PATHSEAL_SERVER", server.target)
            name = OWN.store(server)
            host = Host()
            host.trust(ORIGIN)
            for path in SignedPath(2, b"\x20\x20\x01\x0d\xb8"), RECEIVED:
                for pcount_and_flags in (1, 0), (0, 0), (3, 0x80):
                    assert host.signs_well(path, OWN, *pcount_and_flags)
            assert host.sign(RECEIVED, Key(LOCAL)) == KEY_NOT_FOUND
            assert host.sign(RECEIVED, OWN.for_as(64501)) == KEY_NOT_FOUND
        assert host.sign(RECEIVED, OWN) == SERVER_FAILED
        assert f"pathseal: sign: {server.target}: no server answers" in capfd.readouterr().err
        with serve(state_dir=state) as server:
            assert host.signs_well(RECEIVED, OWN)
            server.keys.DeleteKey(DeleteKeyRequest(name=name, ski=OWN.ski))
            assert host.sign(RECEIVED, OWN) in (KEY_NOT_FOUND, SERVER_FAILED)


def test_a_renewed_certificate_needs_no_restart(monkeypatch, tmp_path):
    with tls_server(tmp_path, grant("r1.example", "path_sign", "*")) as server:
        OWN.store(server)
        for name, value in (tls_variables(tmp_path) | {"PATHSEAL_SERVER": server.address}).items():
            monkeypatch.setenv(name, value)
        host = Host()
        host.trust(ORIGIN)
        assert host.signs_well(RECEIVED, OWN)
        authority = Certificate()
        renewed = Certificate(authority, "r1.example")
        (tmp_path / "TLS_CERT").write_bytes(renewed.pem)
        (tmp_path / "TLS_KEY").write_bytes(renewed.key)
        flags = server.process.args
        Path(flags[flags.index("--client-ca") + 1]).write_bytes(authority.pem)
        old = server.connect(ROUTER)

        def is_refused():
            with suppress(grpc.RpcError):
                return not old.keys.ListKeys(ListKeysRequest(), timeout=PATIENCE)
            return True

        wait_for(is_refused, "the new authority")
        assert host.signs_well(RECEIVED, OWN)


def ready_host():
    host = Host()
    host.trust(ORIGIN)
    host.hold(OWN)
    return host


@pytest.mark.parametrize(
    "path",
    [
        SignedPath().extended(ORIGIN, LOCAL, flags=0x80),
        SignedPath().extended(ORIGIN.for_as(0), LOCAL),
        SignedPath(hops=RECEIVED.hops * 2, signatures=RECEIVED.signatures),
    ],
)
def test_no_neighbours_path_is_signed_as_an_origination(path):
    assert ready_host().sign(path, OWN) == SYNTAX


def test_a_connection_that_has_gone_silent_is_replaced(monkeypatch):
    with short_folder() as folder, serve() as old, serve() as new:
        name = OWN.store(old)
        new.keys.ImportKey(
            ImportKeyRequest(name=name, data=OWN.pkcs8, purpose="KEY_PURPOSE_BGPSEC", asn=LOCAL)
        )
        monkeypatch.setenv("PATHSEAL_SERVER", f"unix:{folder}/link")
        (folder / "link").symlink_to(old.socket)
        host = Host()
        assert host.signs_well(SignedPath(), OWN)
        (folder / "link").unlink()
        (folder / "link").symlink_to(new.socket)
        old.process.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, old.process.pid, os.WSTOPPED)
        assert host.signs_well(SignedPath(), OWN)
        old.process.send_signal(signal.SIGCONT)


def forks():
    host = ready_host()
    assert host.signs_well(RECEIVED, OWN)
    assert len(os.listdir("/proc/self/task")) == 1
    reader, writer = os.pipe()
    if os.fork() == 0:
        os.write(writer, host.sign(RECEIVED, OWN))
        os._exit(host.validate(RECEIVED) != (1, 0) or not host.signs_well(RECEIVED, OWN))
    assert os.wait()[1] == 0
    assert os.read(reader, 100)[:32] != host.sign(RECEIVED, OWN)[:32], "a nonce was used twice"


def has_no_memory():
    host = ready_host()
    used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + (256 << 10), -1))
    assert host.validate(RECEIVED) == (-1, INTERNAL)
    resource.setrlimit(resource.RLIMIT_AS, (-1, -1))
    assert host.validate(RECEIVED) == (1, 0)


def has_no_random_bytes():
    host = ready_host()
    # A seccomp filter under which getrandom, system call 318, fails with ENOSYS.
    rules = [(0x20, 0, 0, 0), (0x15, 0, 1, 318), (6, 0, 0, 0x50026), (6, 0, 0, 0x7FFF0000)]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *rule) for rule in rules))
    libc, no_new_privileges, set_seccomp = ctypes.CDLL(None), 38, 22
    assert libc.prctl(no_new_privileges, *map(ctypes.c_ulong, [1, 0, 0, 0])) == 0
    assert libc.prctl(set_seccomp, 2, struct.pack("HP", len(rules), ctypes.addressof(code))) == 0
    assert host.sign(SignedPath(), OWN) == INTERNAL


def has_a_log_that_nobody_reads():
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    reader, writer = os.pipe2(os.O_NONBLOCK)
    os.write(writer, bytes(1 << 20))
    os.set_blocking(writer, True)
    os.dup2(writer, 2)
    assert Host("wrong").started == (0, BAD_SETTING)
    os.close(reader)
    assert Host("wrong").started == (0, BAD_SETTING)


@pytest.mark.parametrize(
    "trouble", [forks, has_no_memory, has_no_random_bytes, has_a_log_that_nobody_reads]
)
def test_a_host_goes_on_if_it(trouble):
    in_a_host_of_its_own(trouble)


def fail_often():
    for _ in range(1000):
        Host("wrong")


def test_failures_do_not_flood_the_log(capfd):
    in_a_host_of_its_own(fail_often)
    said = capfd.readouterr().err
    assert 20 <= said.count("\n") < 200 and "further lines are left out" in said
