"""Where secrets lie in the server's memory."""

import os
import re
from pathlib import Path

import pytest
from pathseal.v1 import crypto_pb2
from pathseal.v1.keys_pb2 import DeleteKeyRequest

from tests.e2e.harness import serve, wait_for
from tests.e2e.oracle import Key


def places_of(server, *needles, min_bytes=0):
    """The flags of each writable mapping that holds one of them."""
    found = []
    process = Path(f"/proc/{server.process.pid}")
    pattern = r"^(\w+)-(\w+) rw.*?^Rss: +(\d+).*?^VmFlags: (.*?)$"
    try:
        with (process / "mem").open("rb", 0) as memory:
            for start, end, used, flags in re.findall(
                pattern, (process / "smaps").read_text(), re.MULTILINE | re.DOTALL
            ):
                memory.seek(int(start, 16))
                data = memory.read(int(end, 16) - int(start, 16)) if int(used) else b""
                found += [
                    set(flags.split())
                    for needle in needles
                    if needle in data and len(data) >= min_bytes
                ]
    except PermissionError:
        pytest.skip("only root may read the server's memory")
    return found


def test_a_key_lies_in_locked_memory_alone_and_is_wiped(tmp_path):
    (tmp_path / "secret").write_bytes(os.urandom(32))
    key = Key()
    forms = (key.scalar, key.scalar[::-1])
    with serve("--store-key", tmp_path / "secret", "--pooled-nonces") as server:
        name = key.store(server)
        for source in ("POOLED", "HEDGED"):
            options = {"nonce_source": f"NONCE_SOURCE_{source}"}
            for count in (1, 600):
                server.crypto.BatchSign(
                    crypto_pb2.BatchSignRequest(
                        key_name=name, items=[{"message": b""}] * count, options=options
                    )
                )
        assert server.metric("pathseal_secrets_locked") == 1
        [flags] = places_of(server, *forms)
        assert {"lo", "dd", "wf"} <= flags  # Locked, not dumped, and wiped on fork.
        assert flags in places_of(server, b"", min_bytes=4 << 20)  # The pool of nonces.
        server.keys.DeleteKey(DeleteKeyRequest(name=name, ski=key.ski))
        wait_for(lambda: not places_of(server, *forms), "the key to be wiped")
