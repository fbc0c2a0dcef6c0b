"""Debian's BIRD and FRR behind gateways, set up as the manual says."""

import os
import subprocess
import sys

import pytest

from tests.e2e.harness import program


def test_bird_and_frr_exchange_signed_routes():
    for name in ("bird", "vtysh", "ip", "unshare"):
        program(name)
    if os.geteuid() != 0 and not os.environ.get("CI"):
        pytest.skip("namespaces and FRR need root")
    as_root = [] if os.geteuid() == 0 else ["sudo", "-n"]
    settings = [
        f"{name}={os.environ[name]}"
        for name in os.environ
        if name.endswith(("PATH", "SAN_OPTIONS"))
    ]
    # Every process, link and mount ends with the first process.
    isolated = "setpriv --pdeathsig KILL unshare --net --mount --pid --mount-proc --kill-child"
    subprocess.run(
        [
            *as_root,
            "env",
            *settings,
            *isolated.split(),
            sys.executable,
            "-Bm",
            "tests.gateway.routers",
        ],
        check=True,
    )
