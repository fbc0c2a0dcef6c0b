"""Where nonces come from, and how the server says so."""

import ctypes
import os
import re
import resource
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.asymmetric import ec
from pathseal.v1 import crypto_pb2
from pathseal.v1.common_pb2 import NonceSource
from pathseal.v1.keys_pb2 import CreateKeyRequest

from tests.e2e.harness import refusal, serve, wait_for
from tests.e2e.oracle import Key, verifies

POOL_KIB = 64 * 512 * 152 // 1024


def source_of(server, curve):
    """As GetServerInfo and the metrics agree."""
    info = server.crypto.GetServerInfo(crypto_pb2.GetServerInfoRequest())
    [source] = [NonceSource.Name(c.nonce_source) for c in info.curves if c.name == curve]
    source = source.removeprefix("NONCE_SOURCE_").lower()
    assert server.metric("pathseal_nonce_source_info", curve=curve, source=source) == 1
    return source


def check_signing(server, name, spki):
    options = {"nonce_source": "NONCE_SOURCE_POOLED", "hash": "HASH_SHA256"}
    request = crypto_pb2.BatchSignRequest(
        key_name=name, items=[{"message": b"m"}] * 50, options=options
    )
    signatures = set(server.crypto.BatchSign(request).signatures)
    assert len(signatures) == 50 and all(verifies(spki, each, b"m") for each in signatures)


def locking_at_most(kib):
    def limit():
        resource.setrlimit(resource.RLIMIT_MEMLOCK, (kib << 10, kib << 10))
        pr_capbset_drop, cap_ipc_lock = 24, 14  # Root would ignore the limit.
        ctypes.CDLL(None).prctl(pr_capbset_drop, cap_ipc_lock, 0, 0, 0)

    return limit


def test_by_default_a_machine_that_could_be_restored_unnoticed_has_no_pool():
    if Path("/dev/vmclock0").exists():
        pytest.skip("this machine's hypervisor may tell of restores")
    is_virtual = "hypervisor" in Path("/proc/cpuinfo").read_text().split()
    in_container = os.readlink("/proc/self/ns/pid") != "pid:[4026531836]"
    reason = "hypervisor" if is_virtual else "container" if in_container else "bare_metal"
    with serve() as server:
        key = Key()
        check_signing(server, key.store(server), key.spki)
        source = source_of(server, "P-256")
        assert (source == "pooled") == (reason == "bare_metal")
        assert (server.metric("pathseal_nonce_pool_capacity") > 0) == (source == "pooled")
        assert server.metric("pathseal_nonce_source_info", curve="P-256", reason=reason) == 1
        why = server.crypto.GetServerInfo(crypto_pb2.GetServerInfoRequest()).nonce_reason
        assert why and f"Nonces are {source}: {why}" in server.log()


@pytest.mark.parametrize("source", ["pooled", "hedged"])
def test_a_flag_decides(source):
    with serve(f"--{source}-nonces", "--verify-signatures") as server:
        key = Key()
        name = key.store(server)
        assert source_of(server, "P-256") == source
        if source == "pooled":
            wait_for(lambda: server.metric("pathseal_nonce_pool_depth"), "nonces")
        else:
            assert server.metric("pathseal_nonce_pool_capacity") == 0
        check_signing(server, name, key.spki)
        assert server.metric("pathseal_nonce_pool_misses_total") == 0
    assert "excludes" in refusal("--pooled-nonces", "--hedged-nonces")


def test_a_pool_that_cannot_be_locked_is_not_used():
    with serve("--pooled-nonces", preexec_fn=locking_at_most(8192)) as server:
        for curve, source in {"P-256": "pooled", "P-384": "hedged"}.items():
            key = server.keys.CreateKey(CreateKeyRequest(name=source, curve=curve))
            check_signing(server, key.name, key.public_key)
            assert source_of(server, curve) == source
        assert server.metric("pathseal_nonce_pool_capacity", curve="P-384") == 0
        assert server.metric("pathseal_nonce_source_info", reason="memlock") == 1
        assert server.metric("pathseal_secrets_locked") == 1
        assert "P-384 are hedged: RLIMIT_MEMLOCK" in server.log()


def test_stored_keys_come_before_the_pool():
    with serve("--pooled-nonces", preexec_fn=locking_at_most(POOL_KIB + 100)) as server:
        key = server.keys.CreateKey(CreateKeyRequest(name="first"))
        assert source_of(server, "P-256") == "pooled"
        for number in range(300):
            server.keys.CreateKey(CreateKeyRequest(name=str(number)))
        assert source_of(server, "P-256") == "hedged"
        assert (
            "MEMLOCK" in server.crypto.GetServerInfo(crypto_pb2.GetServerInfoRequest()).nonce_reason
        )
        assert server.metric("pathseal_secrets_locked") == 1
        assert 0 < server.memory_mib("VmLck") < 1
        check_signing(server, key.name, key.public_key)


def test_each_curve_is_tested_once_before_its_first_use():
    signer, peer = Key(curve=ec.SECP256K1()), Key(curve=ec.SECP224R1())
    verify = crypto_pb2.VerifyRequest(key=signer.ref, message=b"m", signature=signer.sign(b"m"))
    with serve() as server:
        for name in "ab":
            assert server.crypto.Verify(verify).valid
            server.crypto.Ecdh(crypto_pb2.EcdhRequest(peer=peer.inline))
            server.keys.CreateKey(CreateKeyRequest(name=name, curve="K-233"))
        tested = re.findall(r"(\S+) passed its self-test", server.log())
    assert tested == ["P-256", "secp256k1", "P-224", "sect233k1"]
