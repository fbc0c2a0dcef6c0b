"""A pytest plugin that honours a Bazel test's `shard_count`."""

import os
from pathlib import Path


def pytest_collection_modifyitems(items: list[object]) -> None:
    if total := os.environ.get("TEST_TOTAL_SHARDS"):
        Path(os.environ["TEST_SHARD_STATUS_FILE"]).touch()
        items[:] = items[int(os.environ["TEST_SHARD_INDEX"]) :: int(total)]
