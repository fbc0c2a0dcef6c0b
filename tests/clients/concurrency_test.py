"""The Python clients under many threads and tasks, with OpenSSL as the judge."""

import asyncio
import inspect
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pathseal
import pytest
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec

from tests.e2e.harness import serve, wait_for
from tests.e2e.oracle import Key, SignedPath, verifies, write_router_keys

KEY, PEER = Key(), Key(64496)
GOOD = KEY.sign(b"m")
# Each call, and what its outcome must be.
CALLS = [
    (lambda c: c.sign("key", b"one"), lambda got: verifies(KEY.spki, got, b"one")),
    (lambda c: c.sign("key", b"two"), lambda got: verifies(KEY.spki, got, b"two")),
    (lambda c: c.sign("key", bytes(70_000)), lambda got: verifies(KEY.spki, got, bytes(70_000))),
    (lambda c: c.sign("key", pathseal.Digest(b"")), pathseal.InvalidArgumentError),
    (lambda c: c.sign("absent", b"one"), pathseal.NotFoundError),
    (lambda c: c.sign("key", "text"), TypeError),
    (lambda c: c.verify("key", b"m", GOOD), lambda got: got is True),
    (lambda c: c.verify(KEY.spki, b"other", GOOD), lambda got: got is False),
    (lambda c: c.verify(b"no key", b"m", GOOD), pathseal.InvalidArgumentError),
    (
        lambda c: c.ecdh("exchange", PEER.spki),
        lambda got: got.shared_secret == PEER.agree(KEY.spki),
    ),
    (lambda c: c.ecdh("exchange", b"no key"), pathseal.InvalidArgumentError),
] * 8


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    trusted = write_router_keys(tmp_path_factory.mktemp("keys") / "keys", [PEER])
    with serve("--router-keys", trusted) as running, pathseal.Client(running.target) as client:
        client.import_key("key", KEY.pem)
        client.import_key("exchange", KEY.pem, purpose="ecdh")
        yield running


def check(outcomes):
    for (_, expected), outcome in zip(CALLS, outcomes, strict=True):
        assert type(outcome) is expected if inspect.isclass(expected) else expected(outcome)
        assert getattr(outcome, "index", None) is None or isinstance(outcome, bytes)


def batches(server):
    methods = ("BatchSign", "BatchVerify", "BatchEcdh")
    return [server.metric("pathseal_requests_total", method=method) for method in methods]


def run(server, work, **options):
    async def main():
        async with pathseal.AsyncClient(server.target, **options) as client:
            return await work(client)

    return asyncio.run(main())


def test_threads_share_batches_and_get_their_own_outcomes(server):
    start, before = threading.Barrier(len(CALLS)), batches(server)
    with pathseal.Client(server.target) as client, ThreadPoolExecutor(len(CALLS)) as pool:

        def all_have_merged():
            calls = [pool.submit(lambda c=c: (start.wait(), c(client))[1]) for c, _ in CALLS]
            check([call.exception() or call.result() for call in calls])
            return all(now > then for now, then in zip(batches(server), before, strict=True))

        wait_for(all_have_merged, "batches of each kind")


def test_tasks_share_batches_and_get_their_own_outcomes(server):
    before = batches(server)
    check(run(server, lambda c: asyncio.gather(*(f(c) for f, _ in CALLS), return_exceptions=True)))
    assert [now - then for now, then in zip(batches(server), before, strict=True)] == [2, 1, 1]


def test_a_lone_call_goes_as_it_is(server):
    before = batches(server)
    with pathseal.Client(server.target) as client:
        assert all(client.verify("key", b"m", client.sign("key", b"m")) for _ in range(5))
    assert run(server, lambda client: client.verify("key", b"m", GOOD))
    assert batches(server) == before


@pytest.mark.parametrize("turns", [1, 2, 4, 30])
@pytest.mark.parametrize("cancelled", [{0}, {1}, {0, 1, 5}, set(range(1, 10))])
def test_cancelling_a_task_harms_no_other(server, cancelled, turns):
    async def work(client):
        tasks = [asyncio.create_task(client.sign("key", b"%d" % i)) for i in range(10)]
        for _ in range(turns):
            await asyncio.sleep(0)
        for i in cancelled:
            tasks[i].cancel()
        for i in set(range(10)) - cancelled:
            assert verifies(KEY.spki, await tasks[i], b"%d" % i)
        assert await client.verify("key", b"m", GOOD)

    run(server, work)


def test_each_call_has_its_own_deadline():
    """The server stands still. Calls that began later must fail later, and none too early."""

    async def timed(client, delay):
        await asyncio.sleep(delay)
        start = time.monotonic()
        with pytest.raises(pathseal.DeadlineExceededError):
            await client.verify(KEY.spki, b"m", GOOD)
        return time.monotonic() - start

    async def work(client):
        await client.server_info()
        server.process.send_signal(signal.SIGSTOP)
        await asyncio.sleep(0.2)
        try:
            return await asyncio.gather(*(timed(client, i / 50) for i in (0, 0, 0, 1, 9, 9, 20)))
        finally:
            server.process.send_signal(signal.SIGCONT)

    with serve() as server:
        assert min(run(server, work, timeout=2)) > 1.99


def test_closing_is_an_error_for_every_call_and_cancels_no_task():
    async def work(client):
        await client.server_info()
        server.process.send_signal(signal.SIGSTOP)
        try:
            await asyncio.sleep(0.2)
            tasks = [asyncio.create_task(client.verify(KEY.spki, b"m", GOOD)) for _ in range(4)]
            await asyncio.sleep(0.2)
            await client.close()
            return await asyncio.gather(*tasks, return_exceptions=True)
        finally:
            server.process.send_signal(signal.SIGCONT)

    with serve() as server:
        assert all(isinstance(each, pathseal.Error) for each in run(server, work))


def test_the_async_client_has_every_call():
    def calls(kind):
        methods = {name: each for name, each in vars(kind).items() if name[0] != "_"}
        methods["new"] = kind.__init__
        return {
            name: [(p.name, p.kind, p.default) for p in inspect.signature(m).parameters.values()]
            for name, m in methods.items()
        }

    assert calls(pathseal.AsyncClient) == calls(pathseal.Client)


def test_async_keys(server):
    async def work(client):
        assert "P-256" in (await client.server_info()).curves
        key = await client.create_key("edge", asn=64500)
        assert key == await client.get_key("edge") and key in [k async for k in client.list_keys()]
        assert await client.create_csr(key, 1)
        route = pathseal.Route(afi=1, nlri=b"\0", originate=True)
        assert [len(paths) async for paths in client.sign_paths("edge", [route], [1, 2])] == [2]
        await client.delete_key("edge", key.ski)
        with pytest.raises(pathseal.NotFoundError):
            await client.get_key("edge")
        handle = await client.private_key("key")
        signature = await asyncio.to_thread(handle.sign, b"m", ec.ECDSA(hashes.SHA256()))
        assert verifies(KEY.spki, signature, b"m")

    run(server, work)


def test_async_jobs_take_either_iterable_and_raise_in_place(server):
    async def messages():
        for i in range(30):
            yield pathseal.Digest(b"") if i == 12 else b"%d" % i
        raise KeyError("the source")

    async def work(client):
        results = client.sign_many("key", messages())
        for i in range(30):
            if i != 12:
                assert verifies(KEY.spki, await anext(results), b"%d" % i)
                continue
            with pytest.raises(pathseal.InvalidArgumentError) as caught:
                await anext(results)
            assert caught.value.index == 12
        with pytest.raises(KeyError):
            await anext(results)
        rows = [("key", b"m" if i % 2 else b"", GOOD) for i in range(30)]
        assert [each async for each in client.verify_many(rows)] == [False, True] * 15
        update = SignedPath().extended(PEER, 1).update()
        (result,) = [r async for r in client.validate_paths([update], pathseal.Session(1, 64496))]
        assert result and (await anext(client.watch_router_keys())).key_set_id == result.key_set_id
        assert [key.ski async for key in client.router_keys()] == [PEER.ski]

    run(server, work, batch_size=7, window=3)


def test_an_async_job_answers_while_its_source_is_idle_and_outlives_a_cancelled_wait(server):
    async def work(client):
        source = asyncio.Queue()

        async def messages():
            while message := await source.get():
                yield message

        results = client.sign_many("key", messages())
        for message in (b"one", b"two"):
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(anext(results), 0.01)
            source.put_nowait(message)
            assert verifies(KEY.spki, await anext(results), message)
        source.put_nowait(None)
        assert [each async for each in results] == []

    run(server, work, batch_size=1)
