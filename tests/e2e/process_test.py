"""pathseald as an operator meets it: flags, listeners, signals, metrics and its manual."""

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
    serve,
    short_folder,
    wait_for,
)
from tests.e2e.oracle import Key, SignedPath, write_router_keys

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
    ],
)
def test_a_bad_flag_is_named(flags):
    assert flags[0] in refusal(*flags)


def test_plaintext_off_loopback_needs_its_flag():
    assert "--allow-plaintext" in refusal(
        "--listen", free_address().replace("127.0.0.1", "0.0.0.0")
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


def series(server):
    return set(re.findall(r"^(\w+(?:{.*})?) ", server.metrics_page(), re.MULTILINE))


def test_metrics_count_items_and_exist_from_the_start(tmp_path):
    key, router = Key(), Key(64496)
    keys_file = write_router_keys(tmp_path / "keys.json", [router])
    with serve("--router-keys", keys_file, "--pooled-nonces", "--table-memory", "64") as server:
        at_start = series(server)
        assert server.metric("pathseal_operations_total") == 0

        good = {"message": b"m", "signature": key.sign(b"m")}
        items = [good] * 3000 + [good | {"message": b""}] * 2 + [good | {"key_index": 1}]
        server.crypto.BatchVerify(crypto_pb2.BatchVerifyRequest(keys=[key.ref, {}], items=items))
        items = [{"message": b""}] * 3 + [{}]
        batch = crypto_pb2.BatchSignRequest(key_name=key.store(server), items=items)
        list(server.crypto.StreamSign(iter([crypto_pb2.StreamSignRequest(batch=batch)] * 2)))
        with fails(StatusCode.NOT_FOUND):
            server.crypto.BatchSign(crypto_pb2.BatchSignRequest(key_name="nobody", items=items))
        server.crypto.Ecdh(crypto_pb2.EcdhRequest(peer=key.inline))
        server.bgpsec.SignPaths(
            bgpsec_pb2.SignPathsRequest(
                key_name=router.store(server),
                routes=[SignedPath().route()],
                targets=[{"asn": 1}, {"asn": 2}],
            )
        )
        origins = [(router, router.asn), (router, 2), (Key(7), router.asn)]
        routes = [SignedPath().extended(*origin).extended(router, 1).route() for origin in origins]
        session = {"local_as": 1, "peer_as": router.asn}
        server.bgpsec.ValidatePaths(bgpsec_pb2.ValidatePathsRequest(session=session, routes=routes))

        counts = {
            ("verify", "P-256", "ok"): 3000,
            ("verify", "P-256", "rejected"): 2,
            ("verify", "unknown", "error"): 1,
            ("sign", "P-256", "ok"): 6,
            ("sign", "P-256", "error"): 2,
            ("sign", "unknown", "error"): 4,
            ("ecdh", "P-256", "ok"): 1,
            ("path_sign", "P-256", "ok"): 2,
            ("path_validate", "P-256", "ok"): 1,
            ("path_validate", "P-256", "rejected"): 2,
        }
        for (operation, curve, result), count in counts.items():
            labels = {"operation": operation, "curve": curve, "result": result}
            assert server.metric("pathseal_operations_total", **labels) == count, labels
        assert server.metric("pathseal_operations_total") == sum(counts.values())
        for result, count in {"valid": 4, "bad_signature": 1, "key_not_found": 1}.items():
            assert server.metric("pathseal_path_hops_total", result=result) == count
        assert server.metric("pathseal_requests_total", method="StreamSign", code="OK") == 2
        assert server.metric("pathseal_request_duration_seconds_count", method="StreamSign") == 2
        assert server.metric("pathseal_batch_items_sum", operation="sign") == 12
        assert server.metric("pathseal_stored_keys") == 2
        assert server.metric("pathseal_table_hits_total") > 0
        assert server.metric("pathseal_table_builds_total") > 0
        assert server.metric("pathseal_table_limit_bytes") == 64 << 20
        assert 0 < server.metric("pathseal_table_bytes") <= 64 << 20
        wait_for(lambda: server.metric("pathseal_nonce_pool_depth", curve="P-256"), "nonces")

        assert series(server) == at_start
        server.check_metrics()


def test_the_manual_lists_every_flag():
    options, examples = output_of(PATHSEALD, "--help").split("Examples:")
    flags = set(re.findall(r"^ +(?:-h, +)?(--[a-z-]+)", options, re.MULTILINE))
    assert documented("--[a-z-]+") == flags
    assert set(re.findall("--[a-z-]+", examples)) < flags


def test_the_manual_lists_every_metric_and_its_labels(tmp_path):
    with serve("--router-keys", write_router_keys(tmp_path / "keys.json", [])) as server:
        page = server.metrics_page()
    metrics = {}
    for name, kind in re.findall(r"^# TYPE (pathseal_\w+) (\w+)", page, re.MULTILINE):
        sample = re.search(rf"^{name}(_count)?[{{ ].*", page, re.MULTILINE)[0]
        metrics[name] = (kind, re.findall(r'(\w+)="', sample))
    rows = re.findall(r"^\| `(pathseal_\w+)` \| (\w+) \|([^|]*)\|", MANUAL, re.MULTILINE)
    assert {name: (kind, re.findall(r"\w+", labels)) for name, kind, labels in rows} == metrics
