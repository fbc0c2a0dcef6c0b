"""Runs the system's programs, with its own libraries, as hosts of the plug-ins."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from tests.cli.command import PATHSEAL
from tests.e2e.harness import PATIENCE, program

PKCS11 = Path("plugins/pkcs11/libpathseal_pkcs11.so").resolve()
SRX = Path("plugins/srx/libpathseal_srx.so").resolve()
SYSTEM_PATH = "/usr/bin:/usr/sbin:/bin"


def need(*names: str) -> None:
    """Not the toolchain's programs of the same names."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", SYSTEM_PATH)
        for name in names:
            program(name)


def recipe(heading: str) -> str:
    """The manual's first block of code under that heading."""
    section = Path("docs/plugins.md").read_text().split(f"\n### {heading}\n")[1]
    return re.search(r"```\w+\n(.*?)```", section, re.DOTALL)[1]


class Shell:
    def __init__(self, folder: Path, target: str, **variables: str) -> None:
        self.folder = folder
        self.env = variables | {
            "PATH": f"{PATHSEAL.parent}:{SYSTEM_PATH}",
            "HOME": os.fspath(folder),
            "PATHSEAL_SERVER": target,
            "MODULE": os.fspath(PKCS11),
            "PKCS11_MODULE_PATH": os.fspath(PKCS11),
        }

    def __call__(self, script: str, status: int = 0) -> str:
        """All that it prints."""
        done = subprocess.run(
            ["bash", "-euo", "pipefail", "-c", script],
            cwd=self.folder,
            env=self.env,
            timeout=PATIENCE,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert done.returncode == status, done.stdout
        return done.stdout

    def read(self, name: str) -> bytes:
        return (self.folder / name).read_bytes()
