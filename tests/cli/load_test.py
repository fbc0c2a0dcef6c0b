"""`demo` and `bench`."""

import contextlib
import re
import shutil
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from pathseal.v1 import crypto_pb2, crypto_pb2_grpc

from tests.cli.command import PATHSEAL, Cli
from tests.e2e.harness import PATIENCE, SERVING, serve, short_folder, wait_for


def left_behind(folder: Path) -> list:
    """Files in the demo's TMPDIR, and processes that name it."""
    found = list(folder.glob("pathseal-demo-*"))
    for arguments in Path("/proc").glob("[0-9]*/cmdline"):
        with contextlib.suppress(OSError):
            if f"{folder}/pathseal-demo-".encode() in arguments.read_bytes():
                found.append(arguments)
    return found


@pytest.fixture
def demo():
    with short_folder() as folder:
        cli = Cli(folder)
        cli.env["TMPDIR"] = str(folder)
        yield cli
        assert left_behind(folder) == []


def test_demo_in_a_pipe(demo):
    result = demo("demo --routes 2000")
    assert result.err == "" and result.out.isascii() and not re.search("[\x1b\r]", result.out)
    for pattern in [
        r"Back end: (vector|avx2|scalar|portable)",
        r"192.0.2.0/24 +path 65536 64496 +valid",
        r"2001:db8::/32 +path 65536 64496 +valid",
        r"path 64503 64502 64501 64500 +valid",
        r"path 64503 64501 64500 +not valid: fails at AS64501",
        r"1,998 valid",
        r"OpenSSL 3\S+ +[\d,]+ +[\d,]+",
    ]:
        assert re.search(pattern, result.out), pattern


def test_demo_on_a_terminal_has_100_000_routes_and_a_progress_bar(demo):
    status, screen = demo.on_terminal("demo")
    assert status == 0
    assert re.search(r"\r +Signing .*█.* \d+%", screen) and "99,900 valid" in screen


def test_demo_figures_add_up(demo):
    figures = demo("demo --routes 1000 --json").json
    assert (figures["routes"], figures["rejected"]) == (1000, 1)
    assert 3500 < figures["sign"]["signatures"] < 4400
    for each in (figures["sign"], figures["validate"]):
        rate = each["signatures"] / each["server_cpu_seconds"]
        assert each["ratio"] == pytest.approx(rate / each["openssl_per_cpu_second"], rel=0.01)


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGPIPE])
def test_demo_cleans_up_when_stopped(demo, how):
    process = demo.start("demo")
    assert b"Pathseal" in process.stdout.readline()
    assert len(left_behind(demo.folder)) == 2
    if how == signal.SIGPIPE:
        process.stdout.close()
    else:
        process.send_signal(how)
    assert process.wait(PATIENCE) == -how


def test_demo_explains_a_missing_or_failing_server(demo):
    def run():
        done = subprocess.run([copy, "demo"], env=demo.env, capture_output=True, text=True)
        assert done.returncode == 2
        return done.stderr

    copy = shutil.copy(PATHSEAL, demo.folder)
    assert "needs pathseald" in run()
    demo.write("pathseald", "#!/bin/sh\necho out of luck >&2").chmod(0o700)
    assert "did not start: out of luck" in run()


@pytest.fixture(scope="module")
def server():
    with serve() as running:
        yield running


@pytest.mark.parametrize("shape", ["--batch-size 70 --concurrency 2", "--lone"])
@pytest.mark.parametrize("operation", ["sign", "verify", "ecdh"])
def test_bench_counts_what_the_server_counts(server, tmp_path, operation, shape):
    cli = Cli(tmp_path, server.target)
    before = server.metric("pathseal_operations_total", operation=operation)
    run = cli(f"bench --operation {operation} {shape} --keys 3 --duration 0.2 --json").json
    assert server.metric("pathseal_operations_total", operation=operation) - before == run["items"]
    assert 0 < run["items_checked"] <= run["items"]
    assert 1 < run["latency_us"]["p50"] <= run["latency_us"]["p99"] <= run["latency_us"]["max"]
    assert run["latency_us"]["max"] < 1.1e6 * run["seconds"]
    assert (run["health_latency_us"] is not None) == (shape == "--lone")
    assert cli("key list --json").rows == []


def test_bench_prints_its_rate_and_percentiles(server, tmp_path):
    cli = Cli(tmp_path, server.target)
    text = cli("bench --curve prime256v1 --batch-size 8 --duration 0.1").out
    assert re.search(r"items per second +\d+\n", text)
    assert re.search(r"p50 +p90 +p99 +p99.9 +max\n +verify( +[\d.]+){5}\n", text)
    assert "P-255" in cli.error("bench --curve P-255")


def test_bench_deletes_its_keys_when_interrupted(server, tmp_path):
    cli = Cli(tmp_path, server.target)
    process = cli.start("bench --operation sign --lone --duration 60")
    wait_for(lambda: cli("key list --json").rows, "the key")
    process.send_signal(signal.SIGINT)
    assert process.wait(PATIENCE) == -signal.SIGINT
    assert cli("key list --json").rows == []


class YesMan(crypto_pb2_grpc.CryptoServiceServicer, health_pb2_grpc.HealthServicer):
    def Check(self, request, context):
        return health_pb2.HealthCheckResponse(status=SERVING)

    def GetServerInfo(self, request, context):
        return crypto_pb2.GetServerInfoResponse()

    def BatchVerify(self, request, context):
        return crypto_pb2.BatchVerifyResponse(verdicts=["VERDICT_VALID"] * len(request.items))


def test_bench_notices_wrong_answers():
    with short_folder() as folder:
        fake = grpc.server(ThreadPoolExecutor(1))
        crypto_pb2_grpc.add_CryptoServiceServicer_to_server(YesMan(), fake)
        health_pb2_grpc.add_HealthServicer_to_server(YesMan(), fake)
        fake.add_insecure_port(f"unix:{folder}/socket")
        fake.start()
        try:
            assert "wrong verdict" in Cli(folder, f"unix:{folder}/socket").error("bench")
        finally:
            fake.stop(0).wait()
