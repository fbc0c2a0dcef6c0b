"""Runs the commands that the manual shows, in their order."""

import bz2
import re
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.cli.command import PATHSEAL, Cli
from tests.cli.routes import record
from tests.e2e.harness import PATIENCE, free_address, serve, short_folder
from tests.e2e.oracle import Key, SignedPath, write_router_keys

# Lines that start a server, which come last in their block.
SERVER = re.compile(r"^pathseald --state-dir (\S+) (.*?)(?: &)?\n", re.MULTILINE)


@pytest.mark.parametrize("page", ["cli.md", "bgpsec.md", "grpc.md", "keys.md", "replicas.md"])
def test_every_command_succeeds(page):
    text = Path("docs", page).read_text()
    for address in ["127.0.0.1:9791", "127.0.0.1:9792"]:
        text = text.replace(address, free_address())
    blocks = re.findall(r"```sh\n(.*?)```", text, re.DOTALL)
    assert len(blocks) >= 2
    with short_folder() as folder, ExitStack() as servers:
        cli, key = Cli(folder), Key(64497)
        cli.env["PATH"] = f"{PATHSEAL.parent}:{cli.env['PATH']}"
        signed = record(SignedPath().extended(key, 64500).update())
        cli.write("updates.0000.bz2", bz2.compress(signed))
        cli.write("rib.bz2", bz2.compress(signed))
        keys = write_router_keys(folder / "validator.json", [key])
        servers.enter_context(serve("--router-keys", keys, state_dir=folder / "pathseal"))
        if page == "grpc.md":  # Its blocks share a variable.
            blocks = ["".join(blocks)]
        for block in blocks:
            script = SERVER.sub("", block).replace("--duration 2", "--duration 0.1")
            command = ["bash", "-euo", "pipefail", "-c", script]
            subprocess.run(command, cwd=folder, env=cli.env, check=True, timeout=PATIENCE)
            for state, flags in SERVER.findall(block):
                servers.enter_context(serve(*flags.split(), state_dir=folder / state, cwd=folder))
