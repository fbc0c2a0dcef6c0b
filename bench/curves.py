"""The tables of docs/performance-curves.md that compare curves, and Brumley's experiment."""

from bench.results import OPERATIONS, PEERS, Results, Rows, beside

DEFENCES = {
    "neither": "Neither: NAF digits, direct reads",
    "regular": "Regular digits",
    "whole": "Whole-table reads",
    "both": "Both, as shipped",
}


def against_peers(r: Results) -> Rows:
    yield ["µs in batches", "Peer", *OPERATIONS.values()]
    for curve in r.matching(f"(?!P-256)(.*)/batch_sign/{r.backend}"):
        peers = r.matching(f"{curve}/sign/(.*)")
        if not peers:
            yield [
                curve,
                "",
                *(f"{r.us(f'{curve}/batch_{op}/{r.backend}'):.2f}" for op in OPERATIONS),
            ]
        for peer in peers:
            cells = (
                beside(r.us(f"{curve}/batch_{op}/{r.backend}"), r.peer_us(curve, op, peer))
                for op in OPERATIONS
            )
            yield [curve, PEERS[peer], *cells]


def glv_gains(r: Results) -> Rows:
    columns = [(how, op) for how in ("lone", "batch") for op in ("verify_new", "ecdh")]
    yield ["More a second with GLV", "Verify, alone", "ECDH, alone", "Verify, batch", "ECDH, batch"]
    for curve in r.matching("(.*) without GLV/.*"):
        names = [f"{how}_{op}/{r.backend}" for how, op in columns]
        gains = (r.ns(f"{curve} without GLV/{n}") / r.ns(f"{curve}/{n}") - 1 for n in names)
        yield [curve, *(f"{gain:.0%}" for gain in gains)]


def defences(r: Results) -> Rows:
    def cost(what: str, variant: str, baseline: str) -> str:
        ours, bare = (r.us(f"arithmetic/{what}_{each}/scalar") for each in (variant, baseline))
        return f"{ours:.1f}" + (f" ({bare / ours - 1:+.0%})" if variant != baseline else "")

    yield ["µs, and the change in rate", "k·Q", "k·G"]
    for variant, title in DEFENCES.items():
        fixed_base = cost("nonce", variant, "regular") if variant in ("regular", "both") else ""
        yield [title, cost("ecdh", variant, "neither"), fixed_base]
