"""What the metrics and the log tell an operator: how much, whose, and who cannot get in."""

import json
import os
import re
import socket
import ssl
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest
from grpc import StatusCode
from pathseal.v1 import bgpsec_pb2, crypto_pb2

from tests.e2e.callers import AUTHORITY, ROUTER, create, tls_server
from tests.e2e.harness import (
    PATHSEALD,
    PATIENCE,
    SERVING,
    Client,
    answers,
    fails,
    free_address,
    running,
    serve,
    short_folder,
    wait_for,
)
from tests.e2e.oracle import Key, SignedPath, write_json, write_router_keys
from tests.e2e.pki import Certificate, grant

USAGE = "pathseal_usage_total"


def connect(address):
    host, port = address.split(":")
    return socket.create_connection((host, port), timeout=PATIENCE)


def series(server):
    """Those that name no caller, key or AS."""
    names = re.findall(r"^(\w+(?:{.*})?) ", server.metrics_page(), re.MULTILINE)
    return {name for name in names if not re.search(r'caller=|key=|asn="\d', name)}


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
        assert server.metric("pathseal_usage_total", caller="socket") == sum(counts.values())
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


def test_the_manual_lists_every_metric_and_its_labels(tmp_path):
    router = Key(1)
    feed = json.loads(write_router_keys(tmp_path / "keys.json", [router]).read_text())
    feed["bgpsec_keys"][0]["expires"] = 2**32 - 1
    with serve("--router-keys", write_json(tmp_path / "keys.json", feed)) as server:
        server.crypto.Ecdh(crypto_pb2.EcdhRequest(peer=Key().inline))
        router.store(server)
        page = server.metrics_page()
    manual, metrics = Path("docs/server.md").read_text(), {}
    for name, kind in re.findall(r"^# TYPE (pathseal_\w+) (\w+)", page, re.MULTILINE):
        sample = re.search(rf"^{name}(_count)?[{{ ].*", page, re.MULTILINE)[0]
        metrics[name] = (kind, re.findall(r'(\w+)="', sample))
    rows = re.findall(r"^\| `(pathseal_\w+)` \| (\w+) \|([^|]*)\|", manual, re.MULTILINE)
    assert {name: (kind, re.findall(r"\w+", labels)) for name, kind, labels in rows} == metrics


def test_items_count_for_their_caller_and_their_stored_key(tmp_path):
    with tls_server(tmp_path, grant("r1.example", "sign", "mine")) as server:
        create(server, "mine", "theirs")
        client, items = server.connect(ROUTER), [{"message": b"m"}] * 5

        def batch(key):
            return crypto_pb2.BatchSignRequest(key_name=key, items=items)

        good = {"message": b"m", "signature": client.crypto.BatchSign(batch("mine")).signatures[0]}
        keys = [{"name": "mine"}, {"name": "theirs"}, {"name": "invented"}, Key().ref]
        rows = [good | {"key_index": index} for index in (0, 0, 0, 1, 1, 2, 3, 9)]
        server.connect().crypto.BatchVerify(crypto_pb2.BatchVerifyRequest(keys=keys, items=rows))
        for key in ("theirs", "invented"):
            with fails(StatusCode.PERMISSION_DENIED):
                client.crypto.BatchSign(batch(key))
        list(client.crypto.StreamSign(iter([crypto_pb2.StreamSignRequest(batch=batch("theirs"))])))
        with fails(StatusCode.PERMISSION_DENIED):
            server.connect().crypto.BatchSign(batch("mine"))

        counts = {
            ("r1.example", "mine", "sign", "ok"): 5,
            ("r1.example", "theirs", "sign", "error"): 10,
            ("r1.example", "", "sign", "error"): 5,
            ("tcp", "mine", "sign", "error"): 5,
            ("tcp", "mine", "verify", "ok"): 3,
            ("tcp", "theirs", "verify", "rejected"): 2,
            ("tcp", "", "verify", "rejected"): 1,
            ("tcp", "", "verify", "error"): 2,
        }
        for values, count in counts.items():
            labels = dict(zip(["caller", "key", "operation", "result"], values, strict=True))
            assert server.metric(USAGE, **labels) == count, labels
        assert server.metric(USAGE) == server.metric("pathseal_operations_total") == 33
        assert "invented" not in server.metrics_page()
        assert server.metric("pathseal_denials_total", listener="tcp") == 4
        assert re.search(r'Denied BatchSign to 127.0.0.1:\d+: .*"r1.example"', server.log())


def test_a_strange_identity_stays_text(tmp_path):
    with tls_server(tmp_path) as server:
        client = server.connect(Certificate(AUTHORITY, 'spiffe://lab/a"}\\b'))
        with fails(StatusCode.PERMISSION_DENIED):
            client.crypto.Sign(crypto_pb2.SignRequest(key_name="k\nE0101 forged", message=b""))
        assert server.metric(USAGE, caller='spiffe://lab/a\\"}\\\\b') == 1
        assert "forged" not in server.log() + server.metrics_page()
        server.check_metrics()


def test_invented_ases_make_no_more_series(tmp_path):
    key = Key(64496)
    with serve("--router-keys", write_router_keys(tmp_path / "keys", [key])) as server:
        ases = [*range(1, 300), *[64511] * 50]
        routes = [SignedPath().extended(key.for_as(asn), 64500).route() for asn in ases]
        session = {"local_as": 64500, "skip_peer_check": True}
        server.bgpsec.ValidatePaths(bgpsec_pb2.ValidatePathsRequest(session=session, routes=routes))
        name = "pathseal_failing_hops_total"
        assert server.metric(name, asn="64511", fault="key_not_found") == 50
        assert (server.metric(name), server.metric(name, asn="other")) == (349, 200)
        assert len(set(re.findall(r'asn="\d+"', server.metrics_page()))) == 100


def test_a_failed_handshake_is_logged_with_its_address_and_cause(tmp_path):
    def shake_hands(connection, client=None, trust=AUTHORITY):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname = False
        context.load_verify_locations(cadata=trust.pem.decode())
        context.set_alpn_protocols(["h2"])
        if client:
            (tmp_path / "client").write_bytes(client.pem + client.key)
            context.load_cert_chain(tmp_path / "client")
        with suppress(OSError), context.wrap_socket(connection, server_hostname="\nforged") as tls:
            tls.recv(1)

    attempts = {
        "does not speak TLS": lambda it: it.sendall(b"PRI"),
        "did not arrive whole": lambda it: it.sendall(b"\x16\x03\x01\x01\x00" + bytes(99)),
        "has expired": lambda it: shake_hands(it, Certificate(AUTHORITY, "a.example", days=-1)),
        "issuer": lambda it: shake_hands(it, Certificate(Certificate(), "a.example")),
        "it sent the alert unknown CA": lambda it: shake_hands(it, trust=Certificate()),
    }
    with tls_server(tmp_path) as server:
        connect(server.address).close()  # A probe of the port.
        with connect(server.address) as connection:
            shake_hands(connection, ROUTER)
        for cause, attempt in attempts.items():
            with connect(server.address) as connection:
                line = rf"127.0.0.1:{connection.getsockname()[1]}: .*{cause}"
                attempt(connection)
            wait_for(lambda line=line: re.search(line, server.log()), line)
        assert server.metric("pathseal_tls_handshake_failures_total") == len(attempts)
        assert "forged" not in server.log()


def test_a_flood_of_refusals_is_counted_but_does_not_flood_the_log(tmp_path):
    with tls_server(tmp_path) as server:
        start, stranger, lines = time.monotonic(), server.connect(), server.log().count("\n")
        for _ in range(200):
            with connect(server.address) as connection:
                connection.sendall(b"\x16\x03\x01\x00\x40" + os.urandom(64))
                with suppress(OSError):
                    connection.shutdown(socket.SHUT_WR)
                    connection.recv(100)
            with fails(StatusCode.PERMISSION_DENIED):
                stranger.crypto.Sign(crypto_pb2.SignRequest())
        wait_for(lambda: server.metric("pathseal_tls_handshake_failures_total") == 200, "the count")
        assert server.metric("pathseal_denials_total") == 200
        periods = 1 + (time.monotonic() - start) // 10
        assert 20 <= server.log().count("\n") - lines <= 30 * periods


def test_silent_connections_keep_nobody_out(tmp_path):
    with tls_server(tmp_path) as server, ExitStack() as silent:
        for _ in range(300):
            silent.enter_context(connect(server.address))
        assert server.connect(ROUTER).status() == SERVING


def test_connections_and_work_show():
    address, key = free_address(), Key()
    with serve("--listen", address, "--threads", "2") as server:
        clients = [Client(address) for _ in range(3)]
        assert all(client.status() == SERVING for client in clients)
        for listener, count in {"socket": 1, "client_socket": 0, "tcp": 3}.items():
            assert server.metric("pathseal_connections", listener=listener) == count
        items = [{"message": b"m", "signature": key.sign(b"m")}] * 2000
        clients[0].crypto.BatchVerify(crypto_pb2.BatchVerifyRequest(keys=[key.ref], items=items))
        assert server.metric("pathseal_workers") == 2
        assert server.metric("pathseal_worker_busy_seconds_total") > 0
        assert server.metric("pathseal_queue_wait_seconds_count", listener="tcp") == 1
        for client in clients:
            client.channel.close()
        for name in ("pathseal_connections", "pathseal_queued_items"):
            wait_for(lambda name=name: server.metric(name, listener="tcp") == 0, name)

        resident = server.metric("process_resident_memory_bytes") / 2**20
        assert resident == pytest.approx(server.memory_mib("VmRSS"), rel=0.2)
        assert 0 < time.time() - server.metric("process_start_time_seconds") < 600
        assert 3 < server.metric("process_open_fds") < server.metric("process_max_fds")
        assert server.metric("process_cpu_seconds_total") > 0


def test_idle_connections_hold_up_neither_a_scrape_nor_the_exit():
    with serve() as server, ExitStack() as stack:
        idle = [stack.enter_context(connect(server.metrics_address)) for _ in range(8)]
        assert server.metric("pathseal_stored_keys") == 0
        # They are dropped soon, and not after the HTTP library's usual 30 seconds.
        idle[0].settimeout(20)
        while idle[0].recv(1000):
            pass
        stack.enter_context(connect(server.metrics_address)).sendall(b"GET /met")
        server.process.terminate()
        assert server.process.wait(20) == 0


def test_the_ipv6_wildcard_takes_ipv4_scrapes():
    if not Path("/proc/net/if_inet6").exists():
        pytest.skip("this kernel has no IPv6")
    port = free_address().split(":")[1]
    with (
        short_folder() as state,
        running(PATHSEALD, "--state-dir", state, "--metrics-listen", f"[::]:{port}"),
    ):
        wait_for(lambda: answers(f"http://127.0.0.1:{port}/metrics"), "the page")
