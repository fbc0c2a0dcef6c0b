"""The streaming commands hold no more memory for a long input than for a short one."""

import re
import subprocess
from pathlib import Path

import pytest

from tests.cli.command import Cli
from tests.cli.routes import LOCAL, record
from tests.e2e.harness import PATIENCE, serve, short_folder
from tests.e2e.oracle import Key, SignedPath, write_router_keys

ROUTER, SIGNER = Key(64497), Key()
ROUTE = record(SignedPath().extended(ROUTER, LOCAL).update())
HEADER = b"id,message,signature\n"
ROW = f"an identifier of some length,m,{SIGNER.sign(b'm').hex()}\n".encode()


@pytest.fixture(scope="module")
def cli():
    with (
        short_folder() as folder,
        serve("--router-keys", write_router_keys(folder / "keys", [ROUTER])) as server,
    ):
        cli = Cli(folder, server.target)
        cli("key import signer -", stdin=SIGNER.pkcs8)
        cli(f"key import router - --as {LOCAL}", stdin=ROUTER.pkcs8)
        yield cli


def peak_mib(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(re.search(r"VmHWM:\s+(\d+) kB", status)[1]) / 1024


@pytest.mark.parametrize(
    "words",
    [
        "sign -k signer --batch -",
        "verify -k signer --json --batch -",
        "path validate --csv",
        "path sign -k router --to 1",
        "path simulate -o - --keys-output made-up",
    ],
)
def test_memory_does_not_grow_with_the_input(cli, words):
    start, row = (b"", ROUTE) if words.startswith("path") else (HEADER, ROW)
    process = cli.start(words, stdout=subprocess.DEVNULL)
    process.stdin.write(start + row * 50_000)
    early = peak_mib(process)
    process.stdin.write(row * 200_000)
    late = peak_mib(process)
    process.communicate(timeout=PATIENCE)
    assert process.returncode == 0
    assert early < 100 and late - early < 6  # One allocation kept for each row would be more.
