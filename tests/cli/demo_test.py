"""`demo`."""

import contextlib
import json
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from tests.cli.command import PATHSEAL, Cli
from tests.e2e.harness import PATIENCE, short_folder


def left_behind(folder: Path) -> list:
    """Files in the demo's TMPDIR, and processes that name it."""
    found = list(folder.glob("pathseal-demo-*"))
    for arguments in Path("/proc").glob("[0-9]*/cmdline"):
        with contextlib.suppress(OSError):
            if f"{folder}/pathseal-demo-".encode() in arguments.read_bytes():
                found.append(arguments)
    return found


@pytest.fixture
def demo():
    with short_folder() as folder:
        cli = Cli(folder)
        cli.env["TMPDIR"] = str(folder)
        yield cli
        assert left_behind(folder) == []


def test_demo_in_a_pipe(demo):
    result = demo("demo --routes 2000")
    assert result.err == "" and result.out.isascii() and not re.search("[\x1b\r]", result.out)
    for pattern in [
        r"Back end: (vector|avx2|scalar|portable)",
        r"192.0.2.0/24 +path 65536 64496 +valid",
        r"2001:db8::/32 +path 65536 64496 +valid",
        r"path 64503 64502 64501 64500 +valid",
        r"path 64503 64501 64500 +not valid: fails at AS64501",
        r"1,998 valid",
        r"OpenSSL 3\S+ +[\d,]+ +[\d,]+",
    ]:
        assert re.search(pattern, result.out), pattern


@pytest.mark.skipif("ASAN_OPTIONS" in os.environ, reason="takes minutes under ASan")
def test_demo_on_a_terminal_has_100_000_routes_and_a_progress_bar(demo):
    status, screen = demo.on_terminal("demo")
    assert status == 0
    assert re.search(r"\r +Signing .*█.* \d+%", screen) and "99,900 valid" in screen


def test_demo_figures_add_up(demo):
    figures = demo("demo --routes 1000 --json").json
    assert (figures["routes"], figures["rejected"]) == (1000, 1)
    assert 3500 < figures["sign"]["signatures"] < 4400
    for each in (figures["sign"], figures["validate"]):
        rate = each["signatures"] / each["server_cpu_seconds"]
        assert each["ratio"] == pytest.approx(rate / each["openssl_per_cpu_second"], rel=0.01)


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGPIPE])
def test_demo_cleans_up_when_stopped(demo, how):
    process = demo.start("demo")
    assert b"Pathseal" in process.stdout.readline()
    assert len(left_behind(demo.folder)) == 2
    if how == signal.SIGPIPE:
        process.stdout.close()
    else:
        process.send_signal(how)
    assert process.wait(PATIENCE) == -how


def test_demo_explains_a_missing_or_failing_server(demo):
    def run():
        done = subprocess.run([copy, "demo"], env=demo.env, capture_output=True, text=True)
        assert done.returncode == 2
        return done.stderr

    copy = shutil.copy(PATHSEAL, demo.folder)
    assert "needs pathseald" in run()
    demo.write("pathseald", "#!/bin/sh\necho out of luck >&2").chmod(0o700)
    assert "did not start: out of luck" in run()


def test_the_programs_of_run_demo_have_only_p256():
    folder = Path("client/cli/demo")
    figures = subprocess.check_output([folder / "pathseal", "demo", "--routes", "1000", "--json"])
    assert json.loads(figures)["rejected"] == 1
    for program in ("pathseal", "pathseald"):
        assert b"Secp256k1Parameters" not in (folder / program).read_bytes()
    assert b"Secp256k1Parameters" in PATHSEAL.read_bytes()
