"""`./run soak [MINUTES]`: a temporary server at four times its capacity, on a loopback socket.

The server gets one CPU and this client the others. A machine's speed drifts, so each minute of
overload is compared with the peak rate just before and after it. Then one caller hogs the server,
and routes must still be answered in time.
"""

import asyncio
import os
import sys
import time
from dataclasses import dataclass, field
from statistics import mean

from tests.e2e.harness import PATIENCE, free_address, serve, short_folder
from tests.e2e.oracle import Key, write_router_keys
from tests.soak.hogs import ROUTES, waits_beside_hogs
from tests.soak.traffic import Traffic

OVERLOAD = 4
LONGEST_WAIT = 0.25  # Seconds, for a batch of routes beside a hog.


@dataclass
class Report:
    """Rates are batches of average cost a second, for each round."""

    peaks: list[float] = field(default_factory=list)
    offered: list[float] = field(default_factory=list)
    useful: list[float] = field(default_factory=list)
    memory_mib: list[float] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    waits: dict[str, float] = field(default_factory=dict)
    nonces: int = 0
    repeated_nonces: int = 0


async def repeat(action, until: float, pause: float = 0) -> None:
    """Acts at least once, however late it starts."""
    while True:
        await action()
        await asyncio.sleep(pause)
        if time.monotonic() >= until:
            return


async def peak_rate(traffic: Traffic, seconds: float) -> float:
    """With enough callers to keep the server busy, and nothing else going on. Never zero."""
    start, before = time.monotonic(), traffic.done

    async def keep_calling() -> None:
        # On a busy machine the time may be up before anything was answered.
        while (elapsed := time.monotonic() - start) < seconds or traffic.done == before:
            assert elapsed < seconds + PATIENCE, f"nothing is answered: {traffic.counts}"
            await traffic.send_batch()

    await asyncio.gather(*(keep_calling() for _ in range(8)))
    return (traffic.done - before) / (time.monotonic() - start)


async def weigh_batches(traffic: Traffic, seconds: float) -> None:
    """An overloaded server admits more of the small batches, which must not pass for more work."""
    costs = {}
    for batch in traffic.batches:
        traffic.take_turns([batch])
        costs[batch[0]] = 1 / await peak_rate(traffic, seconds)
    traffic.weights = {method: cost / mean(costs.values()) for method, cost in costs.items()}
    traffic.take_turns(traffic.batches)


async def overload(traffic: Traffic, rate: float, seconds: float) -> tuple[float, float]:
    """Sends at `rate` whatever comes back. Returns the rates sent, and answered rightly."""
    start, before, sent = time.monotonic(), traffic.done, 0
    async with asyncio.TaskGroup() as tasks:
        for trouble in (traffic.churn_a_key, traffic.misbehave):
            tasks.create_task(repeat(trouble, start + seconds, pause=0.1))
        while (elapsed := time.monotonic() - start) < seconds:
            for _ in range(min(int(elapsed * rate) - sent, 50)):
                tasks.create_task(traffic.send_batch())
                sent += 1
            await asyncio.sleep(0.005)
        return sent / elapsed, (traffic.done - before) / elapsed


async def drive(server, port, routers, keys_file, rounds: int, seconds: float) -> Report:
    traffic = Traffic(server, routers, keys_file)
    await peak_rate(traffic, seconds / 20)  # Tables are built here.
    await weigh_batches(traffic, seconds / 12)
    report = Report(peaks=[await peak_rate(traffic, seconds / 12)], faults=traffic.faults)
    for _ in range(rounds):
        offered, useful = await overload(traffic, OVERLOAD * report.peaks[-1], seconds)
        report.offered.append(offered)
        report.useful.append(useful)
        report.memory_mib.append(server.memory_mib("VmRSS"))
        report.peaks.append(await peak_rate(traffic, seconds / 12))
        print(
            f"offered {offered:.0f}, useful {useful:.0f}, peak {report.peaks[-1]:.0f} batches "
            f"a second; {report.memory_mib[-1]:.0f} MiB",
            flush=True,
        )
    print(", ".join(f"{what}: {count:,}" for what, count in traffic.counts.items()))
    for channel in traffic.channels:
        await channel.close()
    report.waits = await waits_beside_hogs(server, port, routers, seconds / 6, report.faults)
    report.nonces, report.repeated_nonces = len(traffic.nonces), traffic.repeated_nonces()
    return report


def soak(rounds: int, seconds: float) -> Report:
    first, *others = sorted(os.sched_getaffinity(0))
    routers = [Key(64496 + 2 * i) for i in range(50)]
    with short_folder() as folder:
        keys_file = write_router_keys(folder / "keys.json", routers)
        os.sched_setaffinity(0, others or [first])
        flags = ["--router-keys", keys_file, "--table-memory", "16", "--audit-log", folder / "log"]
        flags.append("--pooled-nonces")  # Under overload the pool runs dry, and the rest is hedged.
        flags += ["--hop-cache", "0"]  # The routes repeat, and would soon cost nothing.
        port = free_address()
        flags += ["--listen", port]
        with serve(*flags, preexec_fn=lambda: os.sched_setaffinity(0, [first])) as server:
            return asyncio.run(drive(server, port, routers, keys_file, rounds, seconds))


def main(minutes: str = "10") -> int:
    report = soak(int(minutes), 60)
    peak, memory = mean(report.peaks), report.memory_mib
    half = (len(memory) + 1) // 2
    early, most = max(memory[:half]), max(memory)
    offered, useful = mean(report.offered) / mean(report.peaks[:-1]), mean(report.useful) / peak
    faults, repeats = report.faults, report.repeated_nonces
    checks = [
        (offered >= 0.95 * OVERLOAD, f"offered {offered:.1f} times the peak"),
        (useful >= 0.8, f"useful throughput {useful:.0%} of the peak"),
        (not faults, f"{len(faults)} wrong answers {sorted(set(faults)) or ''}"),
        (not repeats, f"{repeats} repeats among {report.nonces:,} nonces"),
        (most <= 1.1 * early, f"at most {early:.0f} MiB in the first half, {most:.0f} in all"),
    ]
    checks += [
        (wait <= LONGEST_WAIT, f"{ROUTES} routes within {1000 * wait:.0f} ms beside {case}")
        for case, wait in report.waits.items()
    ]
    for holds, line in checks:
        print("ok  " if holds else "FAIL", line)
    return 0 if all(holds for holds, _ in checks) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
