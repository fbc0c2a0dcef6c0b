"""Prints how many lone calls a second asyncio's tasks make: one task, and many on one client."""

import asyncio
import subprocess
import tempfile
import time
from collections.abc import Awaitable, Callable
from statistics import median

import pathseal

MANY_TASKS, BURST, ROUNDS = 256, 0.3, 5

Call = Callable[[], Awaitable[object]]


async def calls_per_second(tasks: int, call: Call) -> float:
    start = time.perf_counter()

    async def caller() -> int:
        calls = 0
        while time.perf_counter() < start + BURST:
            if not await call():
                raise SystemExit("a wrong result")
            calls += 1
        return calls

    calls = await asyncio.gather(*(caller() for _ in range(tasks)))
    return sum(calls) / (time.perf_counter() - start)


async def measure(address: str) -> None:
    async with pathseal.AsyncClient(address) as client:
        key = await client.create_key("key")
        signature = await client.sign("key", b"message")
        calls: dict[str, Call] = {
            "Sign": lambda: client.sign("key", b"message"),
            "Verify": lambda: client.verify(key.public_key, b"message", signature),
        }
        print(f"\n| Calls a second, asyncio | 1 task | {MANY_TASKS} tasks |\n| --- | --- | --- |")
        for name, call in calls.items():
            rounds = [
                (await calls_per_second(1, call), await calls_per_second(MANY_TASKS, call))
                for _ in range(ROUNDS)
            ]
            one, many = map(median, zip(*rounds, strict=True))
            print(f"| {name} | {one:,.0f} | {many:,.0f} ({many / one:.1f}×) |")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        command = ["server/pathseald", "--state-dir", folder]
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as server:
            try:
                asyncio.run(measure(f"unix:{folder}/pathseald.sock"))
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
