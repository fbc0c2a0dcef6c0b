"""Reads the JSON that the benchmarks write."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

PEERS = {"openssl": "OpenSSL", "crypto_mb": "Intel crypto_mb", "libsecp256k1": "libsecp256k1"}

OPERATIONS = {
    "sign": "Sign",
    "verify_table": "Verify, key has a table",
    "verify_new": "Verify, new key",
    "ecdh": "ECDH",
}

# A table, its header first.
Rows = Iterator[list[str]]


def beside(ours: float, theirs: float) -> str:
    digits = 0 if theirs > 30 * ours else 1 if theirs > 3 * ours else 2
    return f"{ours:.2f} ({theirs / ours:.{digits}f}×)"


class Results:
    """Figures by "group/what/who". Noise only adds time, so each is its best repetition's."""

    def __init__(self, path: Path) -> None:
        document = json.loads(path.read_text())
        self.backend: str = document["context"]["backend"]
        self.openssl: str = document["context"]["openssl"]
        self.cpu: str = document["context"]["cpu"]
        self._runs: dict[str, list[dict[str, Any]]] = {}
        for run in document["benchmarks"]:
            if run.get("error_occurred"):
                raise SystemExit(f"{run['name']}: {run['error_message']}")
            if run["run_type"] == "iteration":
                self._runs.setdefault("/".join(run["name"].split("/")[:3]), []).append(run)

    def matching(self, pattern: str) -> list[str]:
        """The part in the pattern's parentheses of each name that fits, in the program's order."""
        names = sorted(self._runs, key=lambda name: self._runs[name][0]["family_index"])
        return list(dict.fromkeys(m[1] for name in names if (m := re.fullmatch(pattern, name))))

    def counter(self, name: str, counter: str) -> float:
        """Raises KeyError for a benchmark that did not run."""
        return float(min(run[counter] for run in self._runs[name]))

    def median(self, name: str, counter: str) -> float:
        values = sorted(run[counter] for run in self._runs[name])
        return float(values[len(values) // 2])

    def ns(self, name: str, clock: str = "cpu_time") -> float:
        """Per item."""
        return self.counter(name, clock) / self.counter(name, "items")

    def us(self, name: str, clock: str = "cpu_time") -> float:
        return self.ns(name, clock) / 1000

    def peer_us(self, curve: str, operation: str, peer: str) -> float:
        """Peers have one way to verify."""
        return self.us(f"{curve}/{operation.split('_')[0]}/{peer}")
