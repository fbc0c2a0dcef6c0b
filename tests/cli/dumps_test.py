"""MRT as its producers write it."""

import struct
import subprocess

import pytest

from tests.cli.command import Cli
from tests.cli.packets import open_message
from tests.cli.routes import LOCAL, mrt, record, unsigned
from tests.e2e.harness import program, serve, short_folder
from tests.e2e.oracle import Key, SignedPath, update_of, write_router_keys

PEER = Key(64497)
VALIDATE = f"path validate --local-as {LOCAL} --json"
ATTRIBUTES = unsigned(64497)[23:-4]
TWOFOLD = bytes([24, 10, 1, 2, 24, 10, 1, 3])  # Two prefixes, or one with an identifier.
# 64497 23456, and in AS4_PATH the second's true number.
SHORT_PATH = bytes.fromhex("400101 00 400304 c0000201 400206 0202fbf15ba0 c01106 0201fa56ea01")


@pytest.fixture(scope="module")
def server():
    with (
        short_folder() as folder,
        serve("--router-keys", write_router_keys(folder / "keys", [PEER])) as running,
    ):
        yield running


@pytest.fixture
def cli(server, tmp_path):
    return Cli(tmp_path, server.target)


def announce(nlri, **more):
    return record(update_of(ATTRIBUTES, nlri), **more)


def prefixes(cli, dump, flags=""):
    return [row["prefix"] for row in cli(f"{VALIDATE} {flags}", stdin=dump, status=1).rows]


@pytest.mark.parametrize("identifier", [0, 1, 2, 24, 255, 256, 65535, 2**32 - 1])
def test_path_identifiers_under_a_subtype_that_has_none(cli, identifier):
    path_id = identifier.to_bytes(4)
    dump = announce(path_id + bytes([24, 10, 1, 1]) + path_id + b"\0") + announce(TWOFOLD)
    assert prefixes(cli, dump) == ["10.1.1.0/24", "0.0.0.0/0", "10.1.3.0/24"]
    result = cli(VALIDATE, stdin=record(SignedPath().extended(PEER, LOCAL).update(path_id)))
    assert result.json["prefix"] == "192.0.2.0/24" and "path identifiers" in result.err


def test_what_could_be_read_either_way(cli):
    both, one = ["10.1.2.0/24", "10.1.3.0/24"], ["10.1.3.0/24"]
    assert prefixes(cli, announce(TWOFOLD)) == both
    assert prefixes(cli, announce(TWOFOLD), "--add-path") == one
    offered = record(open_message(64497, add_path=2))
    result = cli(VALIDATE, stdin=offered + announce(TWOFOLD), status=1)
    assert len(result.rows) == 2 and "--add-path or --no-add-path" in result.err
    assert (
        "add-path"
        not in cli(f"{VALIDATE} --no-add-path", stdin=offered + announce(TWOFOLD), status=1).err
    )
    # A new OPEN ends what the session before it had shown.
    with_ids = announce(b"\0\0\0\1\x08\x0a")
    dump = with_ids + record(open_message(64497)) + announce(TWOFOLD)
    assert prefixes(cli, dump) == ["10.0.0.0/8", *both]


def test_a_table_with_path_identifiers_under_a_subtype_that_has_none(cli):
    peers = mrt(13, 1, struct.pack(">6xHB8xI", 1, 2, 64497))
    entry = struct.pack(">6xIH", 7, len(ATTRIBUTES)) + ATTRIBUTES
    assert (
        prefixes(cli, peers + mrt(13, 2, bytes(4) + b"\x08\x0a\0\2" + entry * 2))
        == ["10.0.0.0/8"] * 2
    )


def test_the_first_table_format_as_bgpdump_reads_it(cli):
    def entry(subtype, address, length):
        head = bytes(4) + address + struct.pack(">BB4x", length, 1) + address
        return mrt(12, subtype, head + struct.pack(">HH", 64497, len(SHORT_PATH)) + SHORT_PATH)

    cli.write(
        "dump", entry(1, bytes([198, 51, 100, 0]), 24) + entry(2, b"\x20\1\x0d\xb8" + bytes(12), 32)
    )
    ours = [(row["prefix"], row["as_path"]) for row in cli(f"{VALIDATE} dump", status=1).rows]
    assert ours == [(each, "64497 4200000001") for each in ("198.51.100.0/24", "2001:db8::/32")]
    lines = subprocess.check_output([program("bgpdump"), "-m", "dump"], cwd=cli.folder, text=True)
    assert ours == [tuple(line.split("|")[5:7]) for line in lines.splitlines()]


def test_short_as_numbers_in_hex(cli):
    update = update_of(SHORT_PATH, b"\x08\x0a").hex().encode()
    assert cli(VALIDATE, stdin=update, status=1).json["as_path"] == "64497 4200000001"


def test_a_file_of_withdrawals_says_so(cli):
    withdrawal = b"\xff" * 16 + b"\0\x19\2" + b"\0\2\x08\x0a\0\0"
    assert "only withdrawals, in 2 UPDATEs" in cli.error(VALIDATE, stdin=record(withdrawal) * 2)
    cli.write("day/0000", record(withdrawal))
    cli.write("day/0015", record(SignedPath().extended(PEER, LOCAL).update()))
    assert cli(f"{VALIDATE} day").json["file"] == "day/0015"


def test_a_second_prefix_in_a_signed_update_never_passes_for_an_identifier(cli):
    both = SignedPath().extended(PEER, LOCAL).update(bytes([24, 203, 0, 113]))
    rows = cli(VALIDATE, stdin=record(both) + announce(TWOFOLD), status=1).rows
    assert [row["state"] for row in rows] == ["malformed"] * 2 + ["unsigned"] * 2


def test_a_session_that_ends_takes_its_identifiers_with_it(cli):
    message = announce(b"\0\0\0\1\x08\x0a")
    to_idle = mrt(16, 5, message[12:32] + struct.pack(">HH", 6, 1))
    assert prefixes(cli, message + to_idle + announce(TWOFOLD))[1:] == [
        "10.1.2.0/24",
        "10.1.3.0/24",
    ]
