"""Runs the built `pathseal` as a shell would."""

import json
import os
import pty
import subprocess
from dataclasses import dataclass
from pathlib import Path

from tests.e2e.harness import PATIENCE

PATHSEAL = Path("client/pathseal").absolute()


@dataclass
class Result:
    raw: bytes
    err: str

    @property
    def out(self) -> str:
        return self.raw.decode()

    @property
    def rows(self) -> list[dict]:
        return [json.loads(line) for line in self.raw.splitlines()]

    @property
    def json(self) -> dict:
        return json.loads(self.raw)


class Cli:
    """`pathseal` in one folder. Without a target it finds no server, and never the user's."""

    def __init__(self, folder: Path, target: str = "") -> None:
        self.folder = folder
        self.env = os.environ | {"XDG_STATE_HOME": str(folder), "PATHSEAL_SERVER": target}

    def start(self, words: str, *more: str | Path, **streams) -> subprocess.Popen:
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        command = [PATHSEAL, *words.split(), *more]
        return subprocess.Popen(command, cwd=self.folder, env=self.env, **(pipes | streams))

    def __call__(self, words: str, *more: str | Path, stdin: bytes = b"", status=0) -> Result:
        process = self.start(words, *more)
        out, err = process.communicate(stdin, PATIENCE)
        assert process.returncode == status, (err.decode(), out[-2000:])
        return Result(out, err.decode())

    def error(self, words: str, *more: str | Path, stdin: bytes = b"") -> str:
        """The message of a command that must fail with status 2 and print no result."""
        result = self(words, *more, stdin=stdin, status=2)
        assert result.raw == b""
        return result.err

    def on_terminal(self, words: str, typed: bytes = b"") -> tuple[int, str]:
        """The exit status, and what appeared on the screen."""
        ours, theirs = pty.openpty()
        self.env |= {"TERM": "xterm"}
        process = self.start(
            words, stdin=theirs, stdout=theirs, stderr=theirs, start_new_session=True
        )
        os.close(theirs)
        os.write(ours, typed)
        screen = b""
        try:
            while piece := os.read(ours, 4096):
                screen += piece
        except OSError:  # Linux's way of saying that the other side has closed.
            pass
        os.close(ours)
        return process.wait(PATIENCE), screen.decode()

    def write(self, name: str, content: bytes | str) -> Path:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def read(self, name: str) -> bytes:
        return (self.folder / name).read_bytes()


def as_saved(text: str) -> dict[str, bytes]:
    """One text as editors and shells save it."""
    windows = text.replace("\n", "\r\n")
    return {
        "plain": text.encode(),
        "no final newline": text.rstrip("\n").encode(),
        "BOM and CRLF": windows.encode("utf-8-sig"),
        "CR": text.replace("\n", "\r").encode(),
        "UTF-16": windows.encode("utf-16"),
        "UTF-16, big-endian": ("\ufeff" + text).encode("utf-16-be"),
        "blank lines": f"\n\n{text}\n\n".encode(),
    }
