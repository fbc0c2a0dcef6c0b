"""Prints the tables of docs/performance*.md, and draws a chart. Arguments: JSON, a folder."""

import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from bench import binary, chart, curves
from bench.results import OPERATIONS, PEERS, Results, Rows, beside

LEAK = 4.5

# Field multiplications and squarings in the group operations of one item.
DOUBLE, ADD, ADD_JACOBIAN, ADD_AFFINE = (4, 4), (8, 2), (8, 3), (5, 1)
WORK = {
    "double": [(1, DOUBLE)],
    "add": [(1, ADD)],
    "sign": [(42, ADD_AFFINE)],
    "verify_table": [(45, ADD_AFFINE)],
    "verify_new": [(255, DOUBLE), (51, ADD_JACOBIAN), (20, ADD_AFFINE)],
    "ecdh": [(255, DOUBLE), (51, ADD_JACOBIAN)],
}
WORK_ON_VECTOR = WORK | {"sign": [(36, ADD_AFFINE)]}  # Its table for nonces has a wider window.


def arithmetic(r: Results) -> Rows:
    backends = r.matching("arithmetic/multiply/(.*)")
    yield ["ns per lane", *backends]
    for part in ["multiply", "square", "double", "add", "invert"] if backends else []:
        yield [part.capitalize(), *(f"{r.ns(f'arithmetic/{part}/{b}'):.1f}" for b in backends)]


def reductions(r: Results) -> Rows:
    yield ["Multiplication with", "ns"]
    for name in ["solinas", "barrett", "montgomery"]:
        yield [name.capitalize(), f"{r.ns(f'arithmetic/{name}/scalar'):.1f}"]


def limits(r: Results) -> Rows:
    backends = r.matching("arithmetic/multiply/(.*)")
    yield ["Time over that of the multiplications (their count)", *backends]
    for part in WORK if backends else []:
        row = [OPERATIONS.get(part, part.capitalize())]
        for b in backends:
            work = (WORK_ON_VECTOR if b == "vector" else WORK)[part]
            m, s = (sum(times * cost[i] for times, cost in work) for i in (0, 1))
            limit = m * r.ns(f"arithmetic/multiply/{b}") + s * r.ns(f"arithmetic/square/{b}")
            name = f"P-256/batch_{part}/{b}" if part in OPERATIONS else f"arithmetic/{part}/{b}"
            row.append(f"{r.ns(name) / limit:.2f} ({m}M + {s}S)")
        yield row


def windows(r: Results) -> Rows:
    yield ["Window", "Combs", "KiB a key", "Build, µs", "Verify, µs"]
    for layout in r.matching("window/verify/(.*)"):
        window, combs = layout.split(",")
        size = r.counter(f"window/verify/{layout}", "table_bytes") / 1024
        build, verify = (r.us(f"window/{what}/{layout}") for what in ("build", "verify"))
        yield [window, combs if int(combs) else "", f"{size:,.0f}", f"{build:.0f}", f"{verify:.2f}"]


def workers(r: Results) -> Rows:
    yield ["µs an item, wall clock", "1 worker", "2 workers"]
    for what in r.matching("workers/(.*)/1"):
        one, two = (r.us(f"workers/{what}/{count}", "real_time") for count in (1, 2))
        yield [OPERATIONS.get(what, "Path of 4 hops"), f"{one:.2f}", beside(two, one)]


def cold_starts(r: Results) -> Rows:
    yield ["Routes", "Keys", "CPU seconds", "Tables, MiB"]
    for size in r.matching("cold/(.*)"):
        seconds, memory = r.ns(f"cold/{size}") / 1e9, r.counter(f"cold/{size}", "table_bytes")
        yield [*(f"{int(n):,}" for n in size.split("/")), f"{seconds:.2f}", f"{memory / 2**20:.0f}"]


def latencies(r: Results) -> Rows:
    def us(figure: str) -> float:
        return 1e6 * r.median("server/latency/socket", figure)

    yield ["Lone call, µs", "Idle, median", "To a health check", "Under load, 99th percentile"]
    for call in ["health", "sign", "verify"]:
        median = us(f"idle_{call}_p50")
        ratio, tail = median / us("idle_health_p50"), us(f"loaded_{call}_p99")
        yield [call.capitalize(), f"{median:.0f}", f"{ratio:.2f}×", f"{tail:,.0f}"]


def callers(r: Results) -> Rows:
    yield ["Calls a second, C++", "1 thread", "64 threads", "A lone call's time, to a bare stub's"]
    for call in ["sign", "verify"]:
        one, many, latency = (
            r.median("server/callers/threads", f"{call}_{what}")
            for what in ("one", "many", "latency")
        )
        yield [
            call.capitalize(),
            f"{one:,.0f}",
            f"{many:,.0f} ({many / one:.1f}×)",
            f"{latency:.2f}×",
        ]


def timing_leaks(r: Results) -> Rows:
    backends = r.matching("timing/control/(.*)")[::-1]
    yield [f"Welch's t; above {LEAK} is a leak", *backends]
    for what in r.matching("timing/(.*)/.*"):
        yield [
            what.capitalize(),
            *(f"{r.counter(f'timing/{what}/{b}', 't'):.1f}" for b in backends),
        ]


def check_timing(r: Results) -> None:
    for name in r.matching("(timing/.*)"):
        if (r.counter(name, "t") > LEAK) != ("control" in name):
            verdict = "the planted leak went unseen" if "control" in name else "the time leaks"
            raise SystemExit(f"{name}: {verdict}")


def against_openssl(how: str) -> Callable[[Results], Rows]:
    def rows(r: Results) -> Rows:
        backends = r.matching(f"P-256/{how}_sign/(.*)")[::-1]
        yield ["µs alone" if how == "lone" else "µs in batches", "OpenSSL", *backends]
        for operation, title in OPERATIONS.items():
            theirs = r.peer_us("P-256", operation, "openssl")
            ours = (r.us(f"P-256/{how}_{operation}/{b}") for b in backends)
            yield [title, f"{theirs:.1f}", *(beside(each, theirs) for each in ours)]

    return rows


def hedging(r: Results) -> Rows:
    backends = r.matching("P-256/batch_hedged/(.*)")[::-1]
    yield ["µs a signature", *backends]
    for how, title in {"batch": "In batches", "lone": "Alone"}.items() if backends else []:
        for kind, nonces in {"sign": "pooled", "hedged": "hedged"}.items():
            yield [
                f"{title}, {nonces}",
                *(f"{r.us(f'P-256/{how}_{kind}/{b}'):.2f}" for b in backends),
            ]


def against_crypto_mb(r: Results) -> Rows:
    yield ["µs in batches", PEERS["crypto_mb"], "vector"]
    for operation, title in OPERATIONS.items():
        theirs = r.peer_us("P-256", operation, "crypto_mb")
        yield [title, f"{theirs:.1f}", beside(r.us(f"P-256/batch_{operation}/vector"), theirs)]


TABLES = [
    arithmetic,
    reductions,
    limits,
    windows,
    workers,
    cold_starts,
    latencies,
    callers,
    timing_leaks,
    against_openssl("lone"),
    against_openssl("batch"),
    hedging,
    against_crypto_mb,
    curves.against_peers,
    curves.glv_gains,
    curves.defences,
    binary.lone_operations,
    binary.random_curves,
    binary.koblitz_curves,
    binary.second_core,
]


def main(json_path: str, chart_folder: str) -> None:
    results = Results(Path(json_path))
    print(f"\n{results.cpu}; back end {results.backend}; OpenSSL {results.openssl}.")
    if results.backend != "vector":
        print("This CPU lacks AVX-512 IFMA, so neither the vector back end nor crypto_mb ran.")
    # A filter, or the CPU, may have left benchmarks out.
    for table in TABLES:
        with suppress(KeyError):
            header, *rows = table(results)
            lines = [f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows]]
            if rows:
                print("", *lines, sep="\n")
    with suppress(KeyError):
        chart_path = Path(chart_folder, f"speed-{results.backend}.svg")
        chart_path.write_text(chart.draw(results))
        print(f"\nWrote {chart_path}")
    check_timing(results)


if __name__ == "__main__":
    main(*sys.argv[1:])
