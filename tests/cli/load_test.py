"""`bench`."""

import re
import signal
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from pathseal.v1 import crypto_pb2, crypto_pb2_grpc

from tests.cli.command import Cli
from tests.e2e.harness import PATIENCE, SERVING, serve, short_folder, wait_for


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


def test_bench_keeps_a_rate_and_counts_the_wait_of_calls_that_are_late(server, tmp_path):
    cli = Cli(tmp_path, server.target)
    run = cli("bench --rate 100 --batch-size 1 --duration 0.5 --json").json
    assert 0 < run["calls"] <= 100 * run["seconds"] + 2 and run["rate"] == 100
    late = cli("bench --rate 10000000 --batch-size 1 --duration 0.5 --json")
    assert "cannot keep that rate" in late.err
    assert late.json["latency_us"]["max"] > 0.3e6
