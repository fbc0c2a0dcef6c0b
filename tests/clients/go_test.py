"""Builds and runs the manual's Go example. It fetches its modules from the Go module proxy."""

import os
import re
import subprocess
from pathlib import Path

from tests.e2e.harness import program, serve


def test_the_manuals_example_runs(tmp_path):
    program("go")
    page, module = Path("docs/go.md").read_text(), tmp_path / "example"
    generate, run = re.findall(r"```sh\n(.*?)```", page, re.DOTALL)
    (source,) = re.findall(r"```go\n(.*?)```", page, re.DOTALL)
    module.mkdir()
    with serve() as server:
        env = os.environ | {
            "PROTO": str(Path("proto").absolute()),
            "PATHSEAL_SERVER": server.target,
            "HOME": str(tmp_path),
            "GOFLAGS": "-modcacherw -gcflags=all=-N",  # Unoptimised code compiles sooner.
        }

        def shell(script):
            return subprocess.check_output(["bash", "-ec", script], cwd=module, env=env, text=True)

        shell(generate)
        (module / "main.go").write_text(source)
        assert shell("gofmt -d main.go") == ""
        assert shell(run) == "hello true\nworld true\n"
