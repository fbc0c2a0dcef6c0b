"""Every client outlives a restart of its one server, and names an outage at once."""

import asyncio
import itertools
import json
import signal
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress

import pathseal
import pytest

from tests.cli.command import Cli
from tests.e2e.harness import PATIENCE, free_address, serve, short_folder, wait_for
from tests.e2e.oracle import Key, SignedPath, verifies, write_router_keys

KEY, PEER = Key(), Key(64496)
UPDATE, SESSION = SignedPath().extended(PEER, 1).update(), pathseal.Session(1, 64496)


def loads(cli, client, is_graceful, stop):
    """Functions that yield after each answer that they have checked, until `stop` is set."""

    def until_stopped():
        return itertools.takewhile(lambda _: not stop.is_set(), itertools.count())

    def python_calls():
        for i in until_stopped():
            yield verifies(KEY.spki, client.sign("key", b"%d" % i), b"%d" % i)

    def python_job():
        yield from client.validate_paths((UPDATE for _ in until_stopped()), SESSION)

    def asyncio_calls():
        with asyncio.Runner() as loop:
            own = pathseal.AsyncClient(cli.env["PATHSEAL_SERVER"])

            async def many():
                return await asyncio.gather(*(own.sign("key", b"m") for _ in range(20)))

            for _ in until_stopped():
                yield verifies(KEY.spki, loop.run(many())[-1], b"m")
            loop.run(own.close())

    def cli_job():
        process, fed = cli.start("sign --key key --json --batch -"), []

        def feed():
            with process.stdin:
                for i in until_stopped():
                    process.stdin.write((b'{"id": "%d", "message": "m"}' % i).ljust(400) + b"\n")
                    fed.append(str(i))

        threading.Thread(target=feed).start()
        count = 0
        for count, line in enumerate(process.stdout, 1):
            row = json.loads(line)
            yield row["id"] == str(count - 1) and row["error"] is None
        assert (process.wait(PATIENCE), count) == (0, len(fed)), process.stderr.read()

    def key_changes():
        """After a kill, nobody could tell whether one was made."""
        for i in until_stopped():
            client.delete_key(f"new{i}", client.create_key(f"new{i}").ski)
            yield True

    return [python_calls, python_calls, python_job, asyncio_calls, cli_job] + [
        key_changes
    ] * is_graceful


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_a_restart_under_load_fails_no_call(tmp_path, how):
    flags, stop = ["--router-keys", write_router_keys(tmp_path / "keys", [PEER])], threading.Event()
    with short_folder() as state, ExitStack() as stack:
        server = stack.enter_context(serve(*flags, state_dir=state))
        client = stack.enter_context(pathseal.Client(server.target, retry_for=PATIENCE))
        client.import_key("key", KEY.pem)
        works = loads(Cli(tmp_path, server.target), client, how == signal.SIGTERM, stop)
        counts = [0] * len(works)

        def drive(i):
            for is_right in works[i]():
                assert is_right
                counts[i] += 1

        def await_progress():
            before = counts.copy()
            for call in calls:
                assert not call.done(), call.exception()
            wait_for(lambda: all(map(int.__gt__, counts, before)), "every client to go on")

        with ThreadPoolExecutor(len(works)) as pool:
            calls = [pool.submit(drive, i) for i in range(len(works))]
            try:
                for _ in range(2):
                    await_progress()
                    server.stop(how)
                    stop.wait(0.5)
                    server = stack.enter_context(serve(*flags, state_dir=state))
                    wait_for(
                        lambda s=server: s.metric("pathseal_operations_total") > 12_000, "load"
                    )
                await_progress()
            finally:
                stop.set()
            for call in calls:
                call.result()


def test_a_command_waits_for_a_server_that_is_starting(tmp_path):
    with short_folder() as state:
        process = Cli(tmp_path).start("key create new --state-dir", state)
        with serve(state_dir=state):
            assert process.wait(PATIENCE) == 0, process.stderr.read()


def test_keys_that_are_on_their_way_are_waited_for(tmp_path):
    """A cache that has taken the connection, and not yet answered, is no outage."""
    with socket.create_server(("127.0.0.1", 0)) as cache:
        flags = ["--rtr", f"127.0.0.1:{cache.getsockname()[1]}"]
        with serve(*flags) as server, pathseal.Client(server.target, retry_for=1) as client:
            with pytest.raises(pathseal.UnavailableError, match="no RTR cache"):
                next(client.validate_paths([UPDATE], SESSION))
            assert server.metric("pathseal_requests_total", code="UNAVAILABLE") > 1


@pytest.mark.parametrize("replicas", [1, 2])
def test_an_outage_of_router_keys_is_named_at_once(tmp_path, replicas):
    addresses = [free_address() for _ in range(replicas)]
    empty = write_router_keys(tmp_path / "keys", [])
    with ExitStack() as stack:
        servers = [
            stack.enter_context(serve("--listen", address, "--router-keys", empty))
            for address in addresses
        ]
        with (
            pathseal.Client(addresses) as client,
            pytest.raises(pathseal.UnavailableError, match="hold no router key"),
        ):
            next(client.validate_paths([UPDATE], SESSION))
        cli = Cli(tmp_path, ",".join(addresses))
        words = "path validate --local-as 1"
        assert "hold no router key" in cli(words, stdin=UPDATE.hex().encode(), status=2).err
        tries = sum(s.metric("pathseal_requests_total", code="UNAVAILABLE") for s in servers)
        assert tries <= 4


@contextmanager
def cable(address, cut):
    """Relays connections to `address`. Once `cut` is set, it drops bytes, and closes nothing."""

    def relay(source, sink):
        with suppress(OSError):
            while data := source.recv(65536):
                if not cut.is_set():
                    sink.sendall(data)

    def accept():
        with suppress(OSError):
            while True:
                host, port = address.split(":")
                ends = listener.accept()[0], socket.create_connection((host, port))
                for pair in (ends, ends[::-1]):
                    threading.Thread(target=relay, args=pair, daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=accept, daemon=True).start()
        yield f"127.0.0.1:{listener.getsockname()[1]}"


def test_a_watch_ends_when_its_one_server_loses_power(tmp_path):
    address, cut = free_address(), threading.Event()
    flags = ["--listen", address, "--router-keys", write_router_keys(tmp_path / "keys", [PEER])]
    with serve(*flags), cable(address, cut) as near, pathseal.Client(near) as client:
        changes = client.watch_router_keys()
        next(changes)
        cut.set()
        with pytest.raises(pathseal.UnavailableError):
            next(changes)
