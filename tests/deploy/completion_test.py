"""The completion script, in bash."""

import subprocess

import pytest

from tests.cli.command import PATHSEAL
from tests.e2e.harness import PATHSEALD

SCRIPT = """source deploy/completions/pathseal.bash
COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
_pathseal "$1"
echo "${COMPREPLY[@]}"
"""


@pytest.mark.parametrize(
    ("program", "typed", "offers"),
    [
        (PATHSEAL, "ke", "key"),
        (PATHSEAL, "path ", "sign validate explain simulate"),
        (PATHSEAL, "--json key c", "create csr certify"),
        (PATHSEAL, "--state-dir key path s", "sign simulate"),
        (PATHSEAL, "key create edge1 --pu", "--purpose"),
        (PATHSEAL, "--state-dir ", ""),
        (PATHSEAL, "sign ", ""),
        (PATHSEALD, "--tls", "--tls-cert --tls-key"),
    ],
)
def test_offers(program, typed, offers):
    command = ["bash", "-c", SCRIPT, "bash", program, *typed.split(" ")]
    assert subprocess.check_output(command, text=True).strip() == offers
