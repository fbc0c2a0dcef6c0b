"""pathseald as an operator meets it: flags, listeners, signals, systemd and --check."""

import json
import os
import queue
import re
import signal
import socket
import subprocess
import time
import timeit
from pathlib import Path

import pytest
from grpc import StatusCode
from grpc_health.v1.health_pb2 import HealthCheckRequest
from pathseal.v1 import bgpsec_pb2, crypto_pb2

from tests.e2e.callers import create, tls_server
from tests.e2e.harness import (
    METHODS,
    NOT_SERVING,
    PATHSEALD,
    PATIENCE,
    SERVING,
    Client,
    fails,
    free_address,
    program,
    refusal,
    running,
    serve,
    short_folder,
    wait_for,
)
from tests.e2e.oracle import Key, write_router_keys

MANUAL = Path("docs/server.md").read_text()


def output_of(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def documented(pattern):
    """The first cells of the manual's tables that match."""
    return set(re.findall(rf"^\| `({pattern})\b", MANUAL, re.MULTILINE))


def test_grpcurl_finds_and_calls_every_service():
    address = free_address()
    with serve("--listen", address) as server:
        for target in (address, f"unix://{server.socket}"):
            grpcurl = [program("grpcurl"), "-plaintext", target]
            services = {method.containing_service.full_name for method in METHODS.values()}
            assert services | {"grpc.health.v1.Health"} < set(output_of(*grpcurl, "list").split())
            health = output_of(*grpcurl, "grpc.health.v1.Health/Check")
            assert json.loads(health) == {"status": "SERVING"}
            info = json.loads(output_of(*grpcurl, "pathseal.v1.CryptoService/GetServerInfo"))
            assert output_of(PATHSEALD, "--version") == f"pathseald {info['version']}\n"


@pytest.mark.parametrize(
    "flags",
    [
        ["--backend", "fast"],
        ["--threads", "0"],
        ["--table-memory", "-1"],
        ["--table-memory", "1G"],
        ["--router-keys", ""],
        ["--listen", "9791"],
        ["--metrics-listen", "127.0.0.1:0"],
        ["--unheard-of"],
        ["--policy", "policy.json"],
        ["--tls-cert", "cert.pem"],
        ["--client-group", "no such group", "--client-socket", "s"],
        ["--store-key-credential", "key"],
        ["--rtr", "cache"],
        ["--hop-cache", "much"],
    ],
)
def test_a_bad_flag_is_named_with_the_status_that_systemd_does_not_restart(flags):
    assert flags[0] in refusal(*flags, statuses=[2])


def test_plaintext_off_loopback_needs_its_flag():
    assert "--allow-plaintext" in refusal(
        "--listen", free_address().replace("127.0.0.1", "0.0.0.0"), statuses=[2]
    )


def test_a_second_server_takes_nothing_from_the_first():
    address = free_address()
    with serve("--listen", address) as server:
        assert "another server is running" in refusal(state_dir=server.state_dir)
        assert "already in use" in refusal("--listen", address)
        assert "already in use" in refusal("--metrics-listen", server.metrics_address)
        assert Client(server.target).status() == SERVING
        with socket.socket() as sharer, pytest.raises(OSError, match="in use"):
            sharer.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
            sharer.bind(("127.0.0.1", int(address.split(":")[1])))


def test_an_unusable_state_folder_is_explained():
    with short_folder() as scratch:
        longest = scratch / ("x" * (107 - len(f"{scratch}//pathseald.sock")))
        assert "Linux allows 107" in refusal(state_dir=f"{longest}x")
        with serve(state_dir=longest):
            pass

        file = scratch / "pathseald.sock"
        file.write_text("keep me")
        assert "not a socket" in refusal(state_dir=scratch)
        assert "Not a directory" in refusal(state_dir=file / "state")
        assert file.read_text() == "keep me"


@pytest.mark.parametrize(
    ("variable", "below"), [("XDG_STATE_HOME", "pathseal"), ("HOME", ".local/state/pathseal")]
)
def test_the_default_state_folder(variable, below):
    with short_folder() as scratch:
        home = scratch / "a b%41?#,é"
        with subprocess.Popen([PATHSEALD], env={"HOME": scratch, variable: home}) as process:
            try:
                wait_for((home / below / "pathseald.sock").is_socket, "the socket")
            finally:
                process.terminate()
        assert process.returncode == 0


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGINT])
def test_idle_streams_do_not_hold_up_a_stop(how):
    with serve() as server:
        requests = queue.SimpleQueue()
        requests.put(crypto_pb2.StreamVerifyRequest())
        batches = server.crypto.StreamVerify(iter(requests.get, None))
        changes = server.bgpsec.WatchRouterKeys(bgpsec_pb2.WatchRouterKeysRequest())
        health = server.health.Watch(HealthCheckRequest())
        for stream in (batches, changes, health):
            next(stream)

        assert server.stop(how) == 0
        assert "did not end in time" not in server.log()
        assert not server.socket.exists()
        assert next(health).status == NOT_SERVING
        for stream in (batches, changes):
            with fails(StatusCode.UNAVAILABLE, "shutting down"):
                next(stream)
        requests.put(None)


@pytest.mark.parametrize("abstract", [False, True])
def test_systemd_hears_when_it_serves_and_an_early_reload_does_no_harm(abstract):
    with short_folder() as state, socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        name = f"{'@' * abstract}{state}/notify"
        systemd.bind(name.replace("@", "\0"))
        systemd.settimeout(PATIENCE)
        # The server waits for its store key, so the signal comes in the midst of its start.
        os.mkfifo(state / "secret", 0o600)
        flags = ["--state-dir", state, "--store-key", state / "secret"]
        with running(PATHSEALD, *flags, env=os.environ | {"NOTIFY_SOCKET": name}) as process:
            with (state / "secret").open("w") as secret:
                process.send_signal(signal.SIGHUP)
                secret.write(os.urandom(32).hex())
            assert systemd.recv(100) == b"READY=1"
            assert Client(f"unix:{state}/pathseald.sock").status() == SERVING
            process.terminate()
            assert systemd.recv(100) == b"STOPPING=1"
            assert process.wait(PATIENCE) == 0


def check(state, *flags):
    """The exit status, and the parts that failed with their lines."""
    command = [PATHSEALD, "--check", "--state-dir", state, *flags]
    result = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE)
    assert len(result.stdout.splitlines()) == 5, result.stderr
    return result.returncode, dict(re.findall(r"^FAILED +(.*?): (.*)", result.stdout, re.MULTILINE))


def test_a_check_refuses_a_socket_that_cannot_be_made(tmp_path):
    (tmp_path / "file").touch()
    for place, cause in (("file", "not a socket"), ("none/s", "cannot make the socket")):
        command = [PATHSEALD, "--check", "--state-dir", "s", "--client-socket", place]
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert result.returncode != 0 and cause in result.stderr


def test_a_check_runs_beside_a_server_and_names_what_is_broken(tmp_path):
    keys = write_router_keys(tmp_path / "keys.json", [Key(1)])
    more = ["--router-keys", keys, "--audit-log", tmp_path / "audit"]
    with tls_server(tmp_path, flags=more) as server:
        create(server, "k")
        state, flags = server.state_dir, server.process.args[3:]
        (stored,) = (file for file in (state / "keys").iterdir() if file.name.startswith("k"))

        def files():
            paths = [*state.rglob("*"), tmp_path / "audit"]
            return {path: path.stat().st_mtime_ns for path in paths}

        before = files()
        assert check(state, *flags) == (0, {})
        assert files() == before
        for part, file in [
            ("access", tmp_path / "policy"),
            ("access", tmp_path / "tls-key"),
            ("router keys", keys),
            ("stored keys", stored),
        ]:
            good = file.read_bytes()
            file.write_bytes(good[:9])
            status, failed = check(state, *flags)
            assert (status, list(failed)) == (1, [part]) and file.name in failed[part]
            file.write_bytes(good)
        assert Client(server.target).status() == SERVING


def test_a_check_makes_nothing():
    with short_folder() as folder:
        assert check(folder / "state", "--audit-log", folder / "audit") == (0, {})
        assert list(check(folder, "--audit-log", folder / "absent/audit")[1]) == ["audit log"]
        assert not list(folder.iterdir())


def start_long_call(server):
    """Returns when the server is at work on it.

    It is sized to take a second: a fixed size could outlast a stop's limit under a sanitizer.
    """
    key = Key()
    item = {"message": b"m", "signature": key.sign(b"m")}

    def start(count):
        request = crypto_pb2.BatchVerifyRequest(keys=[key.ref], items=[item] * count)
        return server.crypto.BatchVerify.future(request, timeout=PATIENCE)

    def misses():
        return server.metric("pathseal_table_misses_total")

    seconds_each = min(timeit.repeat(lambda: start(100).result(), number=1, repeat=3)) / 100
    before = misses()
    call = start(round(1 / seconds_each))
    wait_for(lambda: misses() > before, "the work to begin")
    return call


SLOW = ["--backend", "portable", "--table-memory", "0", "--threads", "1"]


def test_a_stop_waits_for_the_request_in_hand():
    with serve(*SLOW) as server:
        call = start_long_call(server)
        assert not call.done()
        assert server.stop() == 0
        assert call.result().all_valid


def test_a_cancelled_request_is_dropped():
    with serve(*SLOW) as server:
        start_long_call(server).cancel()
        wait_for(lambda: server.metric("pathseal_requests_total", code="CANCELLED"), "the drop")


def test_no_core_dumps_and_no_work_when_idle():
    with serve() as server:
        process = Path(f"/proc/{server.process.pid}")
        assert re.search(r"Max core file size +0 +0", (process / "limits").read_text())

        def cpu_seconds():
            times = (process / "stat").read_text().split()[13:15]
            return sum(map(int, times)) / os.sysconf("SC_CLK_TCK")

        before = cpu_seconds()
        time.sleep(0.5)
        assert cpu_seconds() - before < 0.1


def test_the_manual_lists_every_flag():
    options, examples = output_of(PATHSEALD, "--help").split("Examples:")
    flags = set(re.findall(r"^ +(?:-h, +)?(--[a-z-]+)", options, re.MULTILINE))
    assert documented("--[a-z-]+") == flags
    assert set(re.findall("--[a-z-]+", examples)) < flags
