"""Runs the manual's recipe for Parquet over two replicas. It fetches Dask from PyPI."""

import os
import re
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

from tests.e2e.harness import free_address, serve

PACKAGES = ["dask[dataframe,distributed]==2026.11.0", "pandas==3.1.2", "pyarrow==27.0.0"]
WRITE = """
import pandas
from tests.e2e.oracle import Key
key = Key()
for part in range(4):
    ids = range(3000 * part, 3000 * (part + 1))
    pandas.DataFrame({
        "id": ids,
        "public_key": [b"junk" if i == 7 else key.spki for i in ids],
        "message": [{5000: b"x", 6000: None}.get(i, b"m") for i in ids],
        "signature": [None if i == 11999 else key.sign(b"m") for i in ids],
    }).to_parquet(f"rows/{part}.parquet")
"""
READ = """
import pandas
verdicts = pandas.read_parquet("verdicts")
print(len(verdicts), verdicts[verdicts.verdict != "valid"][["id", "verdict"]].values.tolist())
"""


def test_a_folder_of_parquet_is_checked_over_two_replicas(tmp_path):
    recipe = re.findall(r"```python\n(.*?)```", Path("docs/python.md").read_text(), re.DOTALL)[-1]
    (tmp_path / "recipe.py").write_text(recipe)
    (tmp_path / "rows").mkdir()
    addresses = [free_address(), free_address()]
    env = os.environ | {"HOME": str(tmp_path), "PATHSEAL_SERVER": ",".join(addresses)}
    env["PYTHONPATH"] += f":{tmp_path}/packages"

    def python(*words):
        return subprocess.check_output([sys.executable, *words], cwd=tmp_path, env=env, text=True)

    python("-m", "pip", "install", "--quiet", "--no-compile", "--target=packages", *PACKAGES)
    python("-c", WRITE)
    with ExitStack() as stack:
        servers = [stack.enter_context(serve("--listen", address)) for address in addresses]
        python("recipe.py")
        counts = [server.metric("pathseal_operations_total") for server in servers]
    assert sum(counts) == 12000 and min(counts) > 0
    failed = [[7, "error"], [5000, "invalid"], [6000, "malformed"], [11999, "malformed"]]
    assert python("-c", READ) == f"12000 {failed}\n"
