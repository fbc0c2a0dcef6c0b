"""The tables of docs/performance-curves.md for binary curves, beside Taverne et al.'s."""

from bench.results import Results, Rows, beside

# Their thousands of cycles on Westmere, with GCC, by width from 3 on: for 233 bits and for 409.
TABLE_4 = {
    "double": ("Double-and-add", [(240, 984), (231, 941)]),
    "halve": ("Halve-and-add", [(196, 755), (188, 706)]),
    "both": ("Both, on two cores", [(122, 465), (122, 444)]),
}
TABLE_5 = {
    "left": ("τ from the left (algorithm 5)", [(111, 413), (97, 353), (92, 326)]),
    "right": ("τ from the right (algorithm 6)", [(98, 381), (90, 332), (95, 321)]),
    "split": ("τ and τ, on two cores", [(73, 248), (68, 216), (63, 197)]),
    "inverse": ("τ and 1/τ, on two cores (algorithm 7)", [(80, 253), (73, 218), (68, 197)]),
}
LADDER_ON_CURVE2251 = 296
KILOCYCLES_A_MICROSECOND = 3.326


def _cell(r: Results, name: str, kilocycles: int) -> str:
    ours = r.us(f"taverne/{name}", "real_time")
    return f"{ours:.1f} ({kilocycles / KILOCYCLES_A_MICROSECOND:.0f})"


def _methods(
    r: Results, table: dict[str, tuple[str, list[tuple[int, int]]]], curves: list[str]
) -> Rows:
    yield ["µs (the paper's)", "Width", *curves]
    for i in range(len(next(iter(table.values()))[1])):
        for method, (title, paper) in table.items():
            pairs = zip(curves, paper[i], strict=True)
            yield [title, str(i + 3), *(_cell(r, f"{c}/{method}{i + 3}", k) for c, k in pairs)]


def random_curves(r: Results) -> Rows:
    yield from _methods(r, TABLE_4, ["sect233r1", "sect409r1"])
    yield ["Ladder on CURVE2251", "", _cell(r, "CURVE2251/ladder0", LADDER_ON_CURVE2251), ""]


def koblitz_curves(r: Results) -> Rows:
    return _methods(r, TABLE_5, ["sect233k1", "sect409k1"])


def lone_operations(r: Results) -> Rows:
    operations = ["ecdh", "verify_new"]
    yield ["µs alone, beside OpenSSL", "ECDH: one ladder", "Verify, new key"]
    for curve in r.matching("(sect.*)/ecdh/openssl"):
        times = (
            (r.us(f"{curve}/lone_{op}/{r.backend}"), r.peer_us(curve, op, "openssl"))
            for op in operations
        )
        yield [curve, *(beside(*pair) for pair in times)]


def second_core(r: Results) -> Rows:
    yield ["µs a lone verification, wall clock", "1 core", "2 cores"]
    for what in r.matching("shared/(.*)/1"):
        one, two = (r.us(f"shared/{what}/{count}", "real_time") for count in (1, 2))
        yield [what, f"{one:.0f}", f"{two:.0f} ({two / one - 1:+.0%})"]
