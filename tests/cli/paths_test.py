"""The `path` commands, against paths that OpenSSL signed and dumps that bgpdump reads."""

import bz2
import csv
import gzip
import hashlib
import ipaddress
import json
import re
import struct
import subprocess
import textwrap

import pytest

from tests.cli.command import Cli, as_saved
from tests.cli.routes import LOCAL, mrt, record, rib, unsigned
from tests.e2e.harness import program, public_data, serve, short_folder
from tests.e2e.oracle import Key, SignedPath, update_of, write_router_keys

ORIGIN, TRANSIT, STRANGER = Key(64496), Key(64497), Key(64499)

FIRST = SignedPath().extended(ORIGIN, 64497, pcount=2)
GOOD = FIRST.extended(TRANSIT, LOCAL).update()
DIVERTED = SignedPath().extended(ORIGIN, 64511).extended(TRANSIT, LOCAL).update()
UNKNOWN = SignedPath().extended(STRANGER, 64497).extended(TRANSIT, LOCAL).update()
KEEPALIVE = b"\xff" * 16 + b"\0\x13\4"
VALIDATE = f"path validate --local-as {LOCAL} --json"


@pytest.fixture(scope="module")
def server():
    with short_folder() as folder:
        keys = write_router_keys(folder / "keys.json", [ORIGIN, TRANSIT])
        with serve("--router-keys", keys) as running:
            yield running


@pytest.fixture
def cli(server, tmp_path):
    return Cli(tmp_path, server.target)


def hex_lines(*updates):
    return "".join(update.hex() + "\n" for update in updates).encode()


def test_signs_what_openssl_verifies_and_validation_takes(cli, server):
    origin, transit = ORIGIN.store(server), TRANSIT.store(server)
    start = f"path sign -k {origin} --originate 192.0.2.0/24 2001:db8::/32 --to AS64497"
    v4, v6 = (bytes.fromhex(row["bgpsec_path"]) for row in cli(f"{start} --json").rows)
    assert SignedPath().is_extended_by(v4, ORIGIN, 64497)
    assert SignedPath(2, b"\x20\x20\x01\x0d\xb8").is_extended_by(v6, ORIGIN, 64497)

    onward = f"path sign -k {transit} --to 64500,64501 --pcount 3"
    rows = cli(f"{onward} --json --next-hop 192.0.2.77", stdin=hex_lines(FIRST.update())).rows
    for row, target in zip(rows, [64500, 64501], strict=True):
        assert FIRST.is_extended_by(bytes.fromhex(row["bgpsec_path"]), TRANSIT, target, pcount=3)
        assert "04c000024d" in row["update"]

    rows = cli(VALIDATE, stdin=cli(onward, stdin=cli(start).raw).raw, status=1).rows
    assert [row["state"] for row in rows] == ["valid", "not_valid"] * 2
    assert (rows[2]["prefix"], rows[2]["as_path"]) == ("2001:db8::/32", "64497 64497 64497 64496")


def test_what_was_discarded_is_not_passed_on(cli, server):
    kept = ["c0080400010002", "c007080000fbf0c0000201"]
    discarded = ["c0050101", "401101ff", "40060107", "800904c0000201", "c0080400030004"]
    update = update_of(FIRST.update()[23:] + bytes.fromhex("".join(kept + discarded)))
    words = f"path sign -k {TRANSIT.store(server)} --to 64500 --json"
    sent = cli(words, stdin=hex_lines(update)).json["update"]
    assert sent.endswith("".join(kept))


def test_an_unsigned_route_is_not_signed_and_the_rest_are(cli, server):
    routes = hex_lines(unsigned(64496), FIRST.update())
    result = cli(f"path sign -k {TRANSIT.store(server)} --to {LOCAL}", stdin=routes, status=2)
    assert "standard input, line 1:" in result.err
    assert len(cli(VALIDATE, stdin=result.raw).rows) == 1


def test_states_summary_and_exit_status(cli):
    routes = hex_lines(GOOD, DIVERTED, UNKNOWN, DIVERTED, unsigned(64497, 1), update_of(b""))
    rows = cli(VALIDATE, stdin=routes, status=1).rows
    assert [(row["line"], row["state"], row["fault"], row["failing_as"]) for row in rows] == [
        (1, "valid", None, None),
        (2, "not_valid", "bad_signature", 64496),
        (3, "not_valid", "key_not_found", 64499),
        (4, "not_valid", "bad_signature", 64496),
        (5, "unsigned", None, None),
        (6, "no_route", None, None),
    ]
    assert (rows[4]["prefix"], rows[4]["as_path"]) == ("198.51.100.0/24", "64497 1")
    assert cli(f"{VALIDATE} --summary", stdin=routes, status=1).json == {
        "routes": 5,
        "states": {"valid": 1, "not_valid": 3, "unsigned": 1, "no_route": 1},
        "faults": {"bad_signature": 2, "key_not_found": 1},
        "failing_ases": [{"asn": 64496, "routes": 2}, {"asn": 64499, "routes": 1}],
        "damaged": 0,
    }
    table = cli(f"path validate --local-as {LOCAL}", stdin=routes, status=1)
    assert re.search(r"192.0.2.0/24 +not_valid +key_not_found +64499 +64497 64499", table.out)
    assert re.search(r"AS64496 +2\n", table.err)

    cli(VALIDATE, stdin=hex_lines(GOOD, update_of(b"")))
    cli(VALIDATE, stdin=hex_lines(unsigned(1)), status=1)
    cli(f"{VALIDATE} --peer-as 64497", stdin=hex_lines(GOOD))
    assert (
        cli(f"{VALIDATE} --peer-as 1", stdin=hex_lines(GOOD), status=1).json["state"] == "malformed"
    )
    assert "--local-as" in cli.error("path validate", stdin=hex_lines(GOOD))
    for nothing in [b"", b"hello\n", b"\xfd7zXZ\0" + bytes(range(99))]:
        cli.error(VALIDATE, stdin=nothing)


def test_a_server_without_keys_gives_an_error_and_no_verdicts(tmp_path):
    with serve() as bare:
        assert "--router-keys" in Cli(tmp_path, bare.target).error(VALIDATE, stdin=hex_lines(GOOD))


def dump(data, line):
    def printable(part):
        return "".join(chr(byte) if 32 <= byte < 127 else "." for byte in part)

    parts = [(at, data[at : at + 16]) for at in range(0, len(data), 16)]
    return "".join(line(at, part, printable(part)) + "\n" for at, part in parts)


def rfc(data):
    lines = dump(data, lambda _, b, __: f"   {b[:8].hex(' ')}  {b[8:].hex(' ')}".upper()).split(
        "\n"
    )
    footer = [
        "",
        "Doe & Roe     Standards Track     [Page 16]",
        "\f",
        "RFC 9999   BGPsec  June 2019",
    ]
    return "\n".join(["A.3.  BGPsec IPv4", "=====", *lines[:5], *footer, *lines[5:]])


def wireshark(data):
    return dump(data, lambda at, b, text: f"{at:04x}   {b.hex(' '):47}   {text}")


HEX_FORMS = {
    "stream": lambda data: data.hex(),
    "wrapped": lambda data: textwrap.fill(data.hex(), 60),
    "colons": lambda data: data.hex(":").upper(),
    "fours": lambda data: dump(data, lambda _, b, __: b.hex(" ", -2)),
    "commented": lambda data: f"# deadbeef\n0x{data.hex()}  # from edge1",
    "escaped": lambda data: dump(
        data, lambda _, b, __: '"\\x' + b.hex("x").replace("x", "\\x") + '"'
    ),
    "c array": lambda data: (
        "static const unsigned char pkt1[] = {\n"
        + dump(data, lambda _, b, text: "".join(f"0x{x:02x}, " for x in b) + f"/* {text} */")
        + "};"
    ),
    "rfc": rfc,
    "wireshark": wireshark,
    "whole packet": lambda data: wireshark(bytes(range(65)) + b"\xff" + KEEPALIVE + data),
    "xxd": lambda data: dump(data, lambda at, b, text: f"{at:08x}: {b.hex(' ', -2):39}  {text}"),
    "tcpdump": lambda data: dump(data, lambda at, b, _: f"\t0x{at:04x}:  {b.hex(' ', -2)}"),
    "hexdump": lambda data: (
        dump(
            data,
            lambda at, b, text: f"{at:08x}  {b[:8].hex(' '):23}  {b[8:].hex(' '):23}  |{text}|",
        )
        + f"{len(data):08x}"
    ),
}


@pytest.mark.parametrize("form", HEX_FORMS)
def test_hex_as_people_paste_it(cli, form):
    # Its last line's characters look like hex, as a dump's can.
    lookalike = update_of(GOOD[23:] + b"\xc0\x63\x20" + b"ab " * 10 + b"cd")
    text = "".join(HEX_FORMS[form](update) + "\n" for update in [GOOD, DIVERTED, lookalike])
    rows = cli(VALIDATE, stdin=text.encode(), status=1).rows
    assert [row["state"] for row in rows] == ["valid", "not_valid", "valid"]


def test_hex_as_editors_save_it(cli):
    for saved in [*as_saved(rfc(GOOD)).values(), GOOD, gzip.compress(hex_lines(GOOD))]:
        assert cli(VALIDATE, stdin=saved).json["state"] == "valid"


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (GOOD.hex()[:-8], f"has {len(GOOD) - 4} of {len(GOOD)} bytes"),
        (GOOD.hex()[:-1], "odd number"),
        (GOOD.hex().replace("0", "O", 1), "is not hex"),
        ("g" + GOOD.hex()[1:], "is not hex"),
        (GOOD.hex()[32:], "16 bytes of ff"),
        ("ff" * (1 << 20), "longer than 1 MiB"),
    ],
    ids=range(6),
)
def test_bad_hex_costs_only_its_own_line(cli, bad, message):
    result = cli(VALIDATE, stdin=f"{GOOD.hex()}\n{bad}\n{GOOD.hex()}\n".encode(), status=2)
    assert [(row["line"], row["state"]) for row in result.rows] == [(1, "valid"), (3, "valid")]
    assert re.fullmatch(
        rf"pathseal: standard input, line 2: .*{message}.*", result.err.split("\n")[0]
    )


def test_mrt_keeps_its_order_in_every_compression(cli):
    updates = [DIVERTED if i % 7 == 3 else GOOD for i in range(10_000)]
    # The first time is one that spells "BZh", as bzip2's magic does.
    records = [record(update, time=0x425A6839 + i) for i, update in enumerate(updates)]
    head, tail = b"".join(records[:5000]), b"".join(records[5000:])
    cli.write("head", head)
    cli.write("tail", tail)
    cli.write("members.gz", gzip.compress(head, 1) + gzip.compress(tail, 1))
    for files in ["head tail", "members.gz"]:
        rows = list(csv.DictReader(cli(f"path validate --csv {files}", status=1).out.splitlines()))
        assert [row["state"] == "valid" for row in rows] == [update is GOOD for update in updates]
        assert [int(row["time"]) - 0x425A6839 for row in rows] == list(range(len(updates)))
    assert (rows[1]["offset"], rows[1]["peer_address"]) == (str(len(records[0])), "192.0.2.1")
    assert len(cli("path validate --json", stdin=bz2.compress(records[0]) * 2).rows) == 2


def test_each_record_brings_its_own_session(cli):
    # As _LOCAL, the collector sends: the record's "local" AS is the signer.
    sent = mrt(16, 7, struct.pack(">IIHH8x", LOCAL, 64497, 0, 1) + GOOD)
    with_path_id = FIRST.extended(TRANSIT, LOCAL).update(path_id=b"\0\0\0\7")
    add_path = mrt(16, 9, struct.pack(">IIHH8x", 64497, LOCAL, 0, 1) + with_path_id)
    routes = record(GOOD) + record(GOOD, peer=64511) + sent + add_path
    rows = cli("path validate --json --local-as 1", stdin=routes, status=1).rows
    assert [(row["peer_as"], row["state"]) for row in rows] == [
        (64497, "valid"),
        (64511, "malformed"),
        (64497, "valid"),
        (64497, "valid"),
    ]
    cli(f"{VALIDATE} --add-path", stdin=hex_lines(with_path_id))
    assert "ADD-PATH" in cli(VALIDATE, stdin=hex_lines(with_path_id), status=1).json["detail"]


def test_a_rib_dump_holds_mp_reach_whole_or_abbreviated(cli):
    start = SignedPath(2, b"\x20\x20\x01\x0d\xb8").extended(ORIGIN, 64497)
    table = rib(start.extended(TRANSIT, LOCAL), peer=64497)
    rows = cli(VALIDATE, stdin=table).rows
    assert [(r["prefix"], r["as_path"]) for r in rows] == [("2001:db8::/32", "64497 64496")] * 2
    assert "--local-as" in cli.error("path validate", stdin=table)


def test_route_servers_ibgp_and_loops(cli, server):
    def state(flags, routes):
        process = cli.start(f"{VALIDATE} {flags}")
        row = json.loads(process.communicate(routes)[0])
        return row["state"], row["as_path"]

    sign = f"path sign -k {TRANSIT.store(server)} --to {LOCAL} --pcount 0"
    hidden = cli(sign, stdin=hex_lines(FIRST.update())).raw
    assert state("", hidden)[0] == "malformed"
    assert state("--allow-pcount-zero", hidden) == ("valid", "64496 64496")
    assert state(f"--peer-as {LOCAL}", hidden) == ("valid", "64496 64496")
    assert state("--peer-as 1 --skip-peer-check", hex_lines(GOOD))[0] == "valid"

    loop = hex_lines(FIRST.extended(TRANSIT, 64496).update())
    cli("path validate --local-as 64496 --allow-own-as 1", stdin=loop, status=1)
    cli("path validate --local-as 64496 --allow-own-as 2", stdin=loop)


def test_a_route_crosses_a_confederation(cli, server):
    member = Key(65001)
    keys = write_router_keys(cli.folder / "keys", [ORIGIN, TRANSIT, member])
    outer, inner = (f"path sign -k {key.store(server)}" for key in (TRANSIT, member))
    route = hex_lines(FIRST.update())
    route = cli(f"{outer} --to 65001 --pcount 0 --in-confederation", stdin=route).raw
    inside = cli(f"{inner} --to 65002 --in-confederation", stdin=route).raw
    outside = cli(f"{outer} --to {LOCAL}", stdin=inside).raw
    assert cli(VALIDATE, stdin=outside).json["as_path"] == "64497 64496 64496"
    with serve("--router-keys", keys) as other:
        flags = f"--json --server {other.target} --local-as 65002 --confederation-id 64497"
        cli(f"path validate {flags}", stdin=inside, status=1)
        flags += " --peer-in-confederation"
        assert cli(f"path validate {flags}", stdin=inside).json["as_path"] == "(65001) 64496 64496"
        hops = cli(f"path explain {flags}", stdin=inside).json["hops"]
    assert [(hop["pcount"], hop["verdict"]) for hop in hops] == [(n, "valid") for n in (1, 0, 2)]


def test_progress_shows_on_a_terminal_and_then_goes(cli):
    cli.write("dump", record(GOOD) * 100_000)
    status, screen = cli.on_terminal("path validate --summary dump")
    assert status == 0
    assert re.search(r"\rValidating .* \d+% +[\d,]+ routes", screen)
    assert screen.rpartition("\r\x1b[K")[2].startswith("100,000 routes")


def test_damage_is_reported_with_its_place(cli):
    good = record(GOOD)
    cli.write("=dump", good + record(GOOD[:30]) + good + good[:40])
    result = cli("path validate --csv =dump", status=2)
    rows = list(csv.DictReader(result.out.splitlines()))
    assert [(row["state"], row["file"]) for row in rows if row["prefix"]] == [
        ("valid", "'=dump")
    ] * 2
    assert f"offset {2 * len(good) + len(record(GOOD[:30]))}" in result.err
    for compress in [gzip.compress, bz2.compress]:
        result = cli("path validate --json", stdin=compress(good * 9)[:-4], status=2)
        assert len(result.rows) == 9 and "cut short" in result.err
    assert "cannot open absent" in cli.error("path validate =dump absent")


def test_explain_judges_every_hop(cli):
    text = cli(f"path explain --local-as {LOCAL}", stdin=hex_lines(UNKNOWN), status=1).out
    assert "hop 2: AS64497 to AS64500, pCount 1: valid" in text
    assert f"{STRANGER.ski.hex()} (key not found)" in text

    routes = record(unsigned(64497)) + record(DIVERTED)
    path = cli("path explain --json --prefix 192.0.2.0/24", stdin=routes, status=1).json
    assert [(hop["asn"], hop["key_found"], hop["verdict"]) for hop in path["hops"]] == [
        (64497, True, "valid"),
        (64496, True, "bad_signature"),
    ]
    # RFC 8205, figure 8, for an origin.
    octets = bytes.fromhex("0000fbf1 0100 0000fbf0 01 0001 01 18c00002")
    assert path["hops"][1]["digest"] == hashlib.sha256(octets).hexdigest()
    assert "no route for 10.0.0.0/8" in cli.error("path explain --prefix 10.0.0.0/8", stdin=routes)


@pytest.mark.parametrize(("form", "flag"), [("validator", "--router-keys"), ("slurm", "--slurm")])
def test_an_exported_key_is_one_that_a_server_trusts(cli, server, form, flag):
    cli(f"key export {STRANGER.store(server)} --form {form} -o exported")
    assert "not a BGPsec key" in cli.error(f"key export {Key().store(server)} --form {form}")
    with serve(flag, cli.folder / "exported") as other:
        key = cli(f"router-keys --json --server {other.target}").json
    assert (key["asn"], key["ski"]) == (64499, STRANGER.ski.hex())
    assert cli("router-keys --json --as 64497").json["ski"] == TRANSIT.ski.hex()


def simulate_and_validate(cli, arguments):
    made = cli(f"path simulate {arguments} -o signed --keys-output keys --json")
    with serve("--router-keys", cli.folder / "keys") as other:
        return made, cli(f"path validate --json signed --server {other.target}").rows


def test_simulate_signs_what_bgpsec_can_carry(cli):
    paths = [
        unsigned(64497, 7, 7, 7, 8),
        unsigned(1, 2, segment=1),
        unsigned(1, LOCAL),
        unsigned(9),
    ]
    cli.write("plain", b"".join(map(record, paths)))
    made, rows = simulate_and_validate(cli, "plain")
    assert [row["as_path"] for row in rows] == ["64497 7 7 7 8", "9"]
    assert [made.json[name] for name in ["routes", "signatures", "keys", "left_out"]] == [
        2,
        4,
        4,
        2,
    ]
    assert "1 route with an AS_SET" in made.err
    assert [key["asn"] for key in json.loads(cli.read("keys"))["bgpsec_keys"]] == [7, 8, 9, 64497]
    assert "input too" in cli.error("path simulate plain -o plain --keys-output keys")


@pytest.mark.parametrize(
    "name", ["rib.20140523.0600.slice", "rib6.20151101.0600.slice", "ris.rrc06.updates.1427846400"]
)
def test_bgpdump_agrees_on_real_dumps(cli, name):
    path = public_data(f"mrt/{name}.gz")
    printed = subprocess.run([program("bgpdump"), "-m", path], capture_output=True, check=True)
    lines = [line.split("|") for line in printed.stdout.decode().splitlines()]

    def route(address, asn, prefix, as_path):
        return ipaddress.ip_address(address), int(asn), ipaddress.ip_network(prefix), as_path or ""

    def routes(rows):
        return [
            route(r["peer_address"], r["peer_as"] or 0, r["prefix"], r["as_path"]) for r in rows
        ]

    theirs = [route(*fields[3:7]) for fields in lines if fields[2] in "AB"]
    assert len(theirs) > 100
    assert routes(cli(f"{VALIDATE} {path}", status=1).rows) == theirs
    if name.startswith("rib"):
        assert "--local-as" in cli.error(f"path validate {path}")

    _, signed = simulate_and_validate(cli, f"--local-as {LOCAL} {path}")
    # The updates name their collector, AS12654, whose own beacons would be loops.
    loop = "12654" if name.startswith("ris") else str(LOCAL)
    signable = [r for r in theirs if r[3] and "{" not in r[3] and loop not in r[3].split()]
    assert [r[2:] for r in routes(signed)] == [r[2:] for r in signable]
