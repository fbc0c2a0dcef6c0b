"""Generates pathseal.v1 from the API's definition, so that no copy of it can go stale."""

import subprocess
import sys
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py

PROTO = Path(__file__).resolve().parents[2] / "proto"


class BuildWithStubs(build_py):  # type: ignore[misc]  # setuptools has no types.
    def run(self) -> None:
        if not PROTO.is_dir():
            sys.exit(f"{PROTO} is missing; build this package inside a checkout of Pathseal")
        super().run()
        outputs = [f"--{kind}_out={self.build_lib}" for kind in ("python", "pyi", "grpc_python")]
        protoc = [sys.executable, "-m", "grpc_tools.protoc", f"--proto_path={PROTO}"]
        subprocess.run([*protoc, *outputs, *PROTO.glob("pathseal/v1/*.proto")], check=True)
        Path(self.build_lib, "pathseal/v1/__init__.py").touch()


setup(cmdclass={"build_py": BuildWithStubs})
