"""The manual's recipe for a store key under systemd, with the real systemd-creds."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from pathseal.v1.keys_pb2 import ListKeysRequest

from tests.e2e.harness import PATHSEALD, program, refusal, serve, short_folder
from tests.e2e.oracle import Key


def test_it_may_be_pasted_twice():
    program("systemd-creds")
    if os.geteuid() != 0:
        pytest.skip("only root may use systemd's credentials")
    blocks = re.findall(r"```sh\n(.*?)```", Path("docs/install.md").read_text(), re.DOTALL)
    make, convert = (block for block in blocks if "systemd-creds" in block)
    with short_folder() as root:
        with serve(state_dir=root / "state") as server:
            name = Key().store(server)

        def paste(block):
            script = block.replace("/var/lib/pathseal", f"{root}/state").replace(
                "/etc/", f"{root}/"
            )
            variables = {
                "PATH": f"{PATHSEALD.parent}:{os.environ['PATH']}",
                "SYSTEMD_CREDENTIAL_SECRET": f"{root}/host.secret",
            }
            command = ["bash", "-c", f'sudo() {{ "$@"; }}; systemctl() {{ :; }}\n{script}']
            return subprocess.run(command, env=variables, stdout=subprocess.PIPE)

        assert paste(convert).returncode != 0  # There is no secret yet.
        secret = paste(make).stdout
        for _ in range(2):
            assert paste(make).stdout == secret and paste(convert).returncode == 0
        assert "no store key" in refusal(state_dir=root / "state")
        (root / "secret").write_bytes(secret)
        with serve("--store-key", root / "secret", state_dir=root / "state") as server:
            assert [key.name for key in server.keys.ListKeys(ListKeysRequest()).keys] == [name]
