"""What both plug-ins ask of a host, and how they reach the server."""

import hashlib
import re
import subprocess
from contextlib import ExitStack

import pytest

from tests.e2e.callers import AUTHORITY, create, tls_server, tls_variables
from tests.e2e.harness import free_address, short_folder
from tests.e2e.oracle import verifies
from tests.e2e.pki import Certificate, grant
from tests.plugins.hosts import PKCS11, SRX, Shell, need

SIGN = """pkcs11-tool --module $MODULE --sign --label granted --mechanism ECDSA \\
    --signature-format openssl --input-file digest --output-file signature"""


def output(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


@pytest.mark.parametrize("library, exports", [(PKCS11, 1), (SRX, 15)])
def test_only_the_interface_shows_and_no_library_of_the_hosts_is_needed(library, exports):
    assert len(output("llvm-nm", "-D", "--defined-only", library).splitlines()) == exports
    assert not re.search(r"libcrypto|libssl|nghttp2|grpc|protobuf", output("ldd", library))
    ours = re.findall(r"lib(?:absl|simdutf)\S* => (\S+)", output("ldd", library))
    needs = output("llvm-nm", "-D", "--undefined-only", library, *ours)
    assert max(map(int, re.findall(r"@GLIBCXX_3\.4\.(\d+)", needs))) <= 30
    assert max(map(int, re.findall(r"@GLIBC_2\.(\d+)", needs))) <= 28


@pytest.mark.parametrize("library", [PKCS11, SRX])
def test_it_loads_beside_the_systems_libraries(tmp_path, library):
    need("openssl")
    preload = f"LD_BIND_NOW=1 LD_PRELOAD='libstdc++.so.6 {library}'"
    shell = Shell(tmp_path, "")
    assert shell(f"{preload} openssl version") == shell("openssl version")


@pytest.fixture(scope="module")
def server():
    need("pkcs11-tool")
    with ExitStack() as stack:
        folder = stack.enter_context(short_folder())
        grants = grant("r1.example", "sign", "granted"), grant("r1.example", "read", "seen")
        server = stack.enter_context(tls_server(folder, *grants))
        server.granted, *_ = create(server, "granted", "seen", "hidden")
        yield server


@pytest.fixture
def shell(server, tmp_path):
    (tmp_path / "digest").write_bytes(hashlib.sha256(b"m").digest())
    return Shell(tmp_path, server.address, **tls_variables(tmp_path))


def test_the_policy_decides_whatever_the_pin(server, shell):
    listing = shell("pkcs11-tool --module $MODULE --list-objects")
    assert set(re.findall(r"label: +(\S+)", listing)) == {"granted", "seen"}
    shell(SIGN + " --login --pin 0000")
    assert verifies(server.granted.public_key, shell.read("signature"), b"m")
    seen = re.search(r"seen\s+ID: +(\S+)", listing)[1]
    refused = shell(SIGN.replace("--label granted", f"--id {seen}"), status=1)
    assert re.search(r"^pathseal: C_Sign: .*seen.*r1\.example", refused, re.MULTILINE), refused


def test_a_replica_that_is_down_is_passed_over(server, shell):
    shell.env["PATHSEAL_SERVER"] = f"{free_address()},{server.address}"
    shell(SIGN)
    assert verifies(server.granted.public_key, shell.read("signature"), b"m")


@pytest.mark.parametrize(
    "variable, value, cause",
    [
        ("SERVER_NAME", "other.example", "refused for other.example: hostname mismatch"),
        ("SERVER_NAME", "", "refused for 127.0.0.1: IP address mismatch"),
        ("SERVER_CA", "stranger.pem", "its certificate is refused"),
        ("TLS_KEY", "missing.key", "missing.key"),
        ("TLS_KEY", "other.key", "other.key"),
        ("SERVER", "nonsense", "nonsense"),
    ],
)
def test_a_wrong_setting_is_named(shell, variable, value, cause):
    (shell.folder / "stranger.pem").write_bytes(Certificate().pem)
    (shell.folder / "other.key").write_bytes(Certificate(AUTHORITY).key)
    shell.env[f"PATHSEAL_{variable}"] = value
    assert re.search(f"^pathseal: C_FindObjectsInit: .*{cause}", shell(SIGN, status=1), re.M)
