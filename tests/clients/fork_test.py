"""The ways in which the manual lets a program with several processes use the Python client."""

import os
import subprocess
import sys

import pytest

from tests.e2e.callers import create
from tests.e2e.harness import PATIENCE, serve

PROGRAM = """
import multiprocessing, sys, pathseal

def work(message):
    with pathseal.Client() as client:
        return client.verify("k", message, client.sign("k", message))

if __name__ == "__main__":
    if sys.argv[1] != "fork":
        held = pathseal.Client()
        held.server_info()
    with multiprocessing.get_context(sys.argv[1]).Pool(2) as pool:
        print(pool.map(work, [b"a", b"b", b"c"]))
"""


@pytest.mark.parametrize("method", ["fork", "forkserver", "spawn"])
def test_each_process_has_a_client_of_its_own(tmp_path, method):
    (tmp_path / "program.py").write_text(PROGRAM)
    with serve() as server:
        create(server, "k")
        env = os.environ | {"PATHSEAL_SERVER": server.target, "TMPDIR": "/tmp"}
        command = [sys.executable, tmp_path / "program.py", method]
        assert (
            subprocess.check_output(command, env=env, timeout=PATIENCE) == b"[True, True, True]\n"
        )
