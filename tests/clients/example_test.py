"""client/examples/router.cc."""

import subprocess

from tests.e2e.callers import tls_server, tls_variables
from tests.e2e.harness import PATIENCE, serve
from tests.e2e.oracle import Key, SignedPath, write_router_keys
from tests.e2e.pki import grant

PEER, OWN = Key(64496), Key(64497)


def route(target, key, lines):
    command = ["client/examples/router", target, key, "64496", "64497", "64498"]
    return subprocess.run(
        command, input="\n".join(lines), capture_output=True, text=True, timeout=PATIENCE
    )


def test_it_signs_just_the_valid_routes_in_order(tmp_path):
    paths = [
        SignedPath(nlri=bytes([24, 10, *line.to_bytes(2)])).extended(PEER, 64497 if line % 7 else 1)
        for line in range(1, 2501)
    ]
    with serve("--router-keys", write_router_keys(tmp_path / "keys", [PEER])) as server:
        lines = [path.update().hex() + "\r" for path in paths] + ["", "\r", ""]
        result = route(server.target, OWN.store(server), lines)
    assert result.returncode == 0, result.stderr
    signed = [row.split() for row in result.stdout.splitlines()]
    assert [int(line) for line, _ in signed] == [line for line in range(1, 2501) if line % 7]
    for line, value in signed:
        assert paths[int(line) - 1].is_extended_by(bytes.fromhex(value), OWN, 64498)
    assert len(result.stderr.splitlines()) == 2500 // 7


def test_missing_router_keys_are_an_error():
    with serve() as server:
        update = SignedPath().extended(PEER, 64497).update().hex()
        result = route(server.target, OWN.store(server), [update])
    assert (result.returncode, result.stdout) == (1, "") and "--router-keys" in result.stderr


def test_the_library_takes_tls_from_the_environment(tmp_path, monkeypatch):
    # After gRPC's TLS, OpenSSL's own clean-up at exit leaves a few blocks.
    (tmp_path / "leaks").write_text("leak:libcrypto.so\n")
    monkeypatch.setenv("LSAN_OPTIONS", f"suppressions={tmp_path}/leaks:print_suppressions=0")
    trusted = ["--router-keys", write_router_keys(tmp_path / "keys", [PEER])]
    with tls_server(tmp_path, grant("r1.example", "path_sign", "*"), flags=trusted) as server:
        for variable, value in tls_variables(tmp_path).items():
            monkeypatch.setenv(variable, value)
        path = SignedPath().extended(PEER, 64497)
        result = route(server.address, OWN.store(server), [path.update().hex()])
    assert result.returncode == 0, result.stderr
    assert path.is_extended_by(bytes.fromhex(result.stdout.split()[1]), OWN, 64498)
