"""The C++ library, through the command line, and the Python package, over two replicas."""

import json
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import grpc
import pathseal
import pytest
from pathseal.v1 import crypto_pb2, keys_pb2

from tests.cli.command import Cli
from tests.e2e.harness import PATIENCE, Client, free_address, serve, wait_for
from tests.e2e.oracle import Key, SignedPath, verifies, write_router_keys
from tests.e2e.pki import Certificate, grant, tls_flags

KEY, AUTHORITY = Key(64496), Certificate()
ROWS = 24_000


class Replicas:
    def __init__(self, folder, stack, flags) -> None:
        (folder / "keys").mkdir()
        (folder / "keys/release.pem").write_bytes(KEY.pem)
        common = ["--keys-dir", folder / "keys"]
        common += tls_flags(folder, AUTHORITY, grant("job.example.net", "sign", "*"))
        addresses = [free_address() for _ in flags]
        self.servers = [
            stack.enter_context(serve("--listen", address, *common, *own))
            for address, own in zip(addresses, flags, strict=True)
        ]
        addresses[0] = addresses[0].replace("127.0.0.1", "localhost")  # The certificate's name.
        self.cli, job = Cli(folder, ",".join(addresses)), Certificate(AUTHORITY, "job.example.net")
        files = (
            folder / "client-ca",
            self.cli.write("cert", job.pem),
            self.cli.write("key", job.key),
        )
        names = "PATHSEAL_SERVER_CA", "PATHSEAL_TLS_CERT", "PATHSEAL_TLS_KEY"
        self.cli.env |= dict(zip(names, map(str, files), strict=True))
        self.python = stack.enter_context(pathseal.Client(addresses, tls=pathseal.Tls(*files)))

    def done(self, operation):
        return [s.metric("pathseal_operations_total", operation=operation) for s in self.servers]


@contextmanager
def two_replicas(folder, first=(), second=()):
    with ExitStack() as stack:
        yield Replicas(folder, stack, [first, second])


def sign_in_cli(replicas, rows):
    process = replicas.cli.start("sign --key release --json --batch -")

    def feed():
        with process.stdin:
            for row in rows:
                # Padded, since the command reads a megabyte ahead.
                process.stdin.write(
                    (b'{"id": "%d", "message": "%d"}' % (row, row)).ljust(400) + b"\n"
                )

    with ThreadPoolExecutor() as pool:
        feeding = pool.submit(feed)
        answers = [json.loads(line) for line in process.stdout]
    assert process.wait(PATIENCE) == 0, process.stderr.read()
    feeding.result()
    assert [int(answer["id"]) for answer in answers] == list(range(ROWS))
    return [bytes.fromhex(answer["signature"]) for answer in answers]


def sign_in_python(replicas, rows):
    return list(replicas.python.sign_many("release", (b"%d" % row for row in rows)))


@pytest.mark.parametrize(
    ("sign", "how"),
    [
        (sign_in_cli, signal.SIGKILL),
        (sign_in_cli, signal.SIGTERM),
        (sign_in_python, signal.SIGKILL),
    ],
)
def test_a_job_outlives_a_replica(tmp_path, sign, how):
    with two_replicas(tmp_path) as replicas:
        victim = replicas.servers[0].process

        def end():
            victim.send_signal(how)
            victim.send_signal(signal.SIGCONT)

        def rows():
            yield from range(ROWS // 2)
            wait_for(lambda: all(replicas.done("sign")), "both replicas to take part")
            victim.send_signal(signal.SIGSTOP)  # So that it ends with batches in hand.
            threading.Timer(0.5, end).start()
            yield from range(ROWS // 2, ROWS)

        signatures = sign(replicas, rows())
        assert victim.wait(PATIENCE) == (-how if how == signal.SIGKILL else 0)
    assert len(signatures) == ROWS
    for row, signature in enumerate(signatures):
        assert verifies(KEY.spki, signature, b"%d" % row)


def test_a_replica_without_router_keys_gets_no_paths(tmp_path):
    ready = ["--router-keys", write_router_keys(tmp_path / "trusted", [KEY])]
    updates = [SignedPath().extended(KEY, 64497).update()] * 5000
    with two_replicas(tmp_path, ["--rtr", free_address()], ready) as replicas:
        lines = b"\n".join(update.hex().encode() for update in updates)
        replicas.cli("path validate --summary --local-as 64497", stdin=lines)
        assert all(replicas.python.validate_paths(updates, pathseal.Session(64497, 64496)))
        assert replicas.done("path_validate") == [0, 10_000]
        for _ in range(4):  # Round robin would reach both.
            assert [row["asn"] for row in replicas.cli("router-keys --json").rows] == [KEY.asn]
            assert [key.ski for key in replicas.python.router_keys()] == [KEY.ski]
        ids = {next(replicas.python.watch_router_keys()).key_set_id for _ in range(4)}
        path = next(replicas.python.validate_paths(updates[:1], pathseal.Session(64497, 64496)))
        assert ids == {path.key_set_id}
        health = "health --json --service pathseal.v1.BgpsecService --server"
        assert replicas.cli(health, replicas.servers[0].target, status=1).json == {"serving": False}
        assert replicas.cli(health, replicas.servers[1].target).json == {"serving": True}
        assert "no service" in replicas.cli.error("health --service absent")


def test_a_bad_batch_fails_alone(tmp_path):
    rows = b"key,message\nrelease,a\nabsent,b\nrelease,c\n"
    with two_replicas(tmp_path) as replicas:
        answers = replicas.cli("sign --json --batch -", stdin=rows, status=2).rows
    assert [row["error"] for row in answers] == [None, 'no key is named "absent"', None]


@pytest.mark.parametrize(
    ("code", "tries"), [("RESOURCE_EXHAUSTED", 3), ("CANCELLED", 3), ("UNAVAILABLE", 2)]
)
def test_only_calls_that_change_no_key_are_retried(tmp_path, code, tries):
    calls = []
    answers = {
        "BatchSign": crypto_pb2.BatchSignResponse(signatures=[b"s"]).SerializeToString(),
        "GetKey": keys_pb2.Key(versions=[{"state": "VERSION_STATE_ACTIVE"}]).SerializeToString(),
    }

    class Failing(grpc.GenericRpcHandler):
        def service(self, details):
            def answer(request, context):
                if (name := details.method.split("/")[-1]) in ("GetServerInfo", "GetKey"):
                    return answers.get(name, b"")
                calls.append(name)
                if code == "UNAVAILABLE":  # As if the replica died while it answered.
                    context.send_initial_metadata([("begun", "yes")])
                if calls.count(name) % tries != 0:
                    context.abort(grpc.StatusCode[code], "busy")
                return answers.get(name, b"")

            return (
                None if "health" in details.method else grpc.unary_unary_rpc_method_handler(answer)
            )

    mock, address = grpc.server(ThreadPoolExecutor(), [Failing()]), free_address()
    mock.add_insecure_port(address)
    mock.start()
    cli = Cli(tmp_path, f"ipv4:{address}")
    with pathseal.Client(f"ipv4:{address}") as client:
        cli("key list")
        assert list(client.list_keys()) == []
        cli("sign --key a --batch -", stdin=b"message\nm\n")
        assert list(client.sign_many("a", [b"m"])) == [b"s"]
        assert "busy" in cli.error("key create a")
        with pytest.raises(pathseal.Error, match="busy"):
            client.delete_key("a", b"")
    mock.stop(0)
    assert calls == ["ListKeys"] * 2 * tries + ["BatchSign"] * 2 * tries + [
        "CreateKey",
        "DeleteKey",
    ]


def test_bad_lists_name_their_fault(tmp_path):
    cli, dead = Cli(tmp_path), f"{free_address()},{free_address()}"
    assert "no replica answers" in cli.error("info --server", dead)
    assert 'not "localhost"' in cli.error("info --server", f"{free_address()},localhost")
    with pytest.raises(pathseal.InvalidArgumentError, match="'localhost' is not HOST:PORT"):
        pathseal.Client([free_address(), "localhost"])


def test_old_connections_are_ended():
    address, states = free_address(), []
    with serve("--listen", address, "--max-connection-age", "1"):
        client = Client(address)
        assert client.status() is not None
        client.channel.subscribe(states.append)
        wait_for(lambda: grpc.ChannelConnectivity.IDLE in states, "the connection to end")
        assert client.status() is not None
