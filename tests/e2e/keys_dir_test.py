"""--keys-dir: keys from a folder that someone else writes."""

import itertools
import shutil
import signal

import grpc
import pytest
from grpc import StatusCode
from pathseal.v1 import bgpsec_pb2, crypto_pb2, keys_pb2

from tests.e2e.harness import fails, refusal, serve, short_folder, wait_for
from tests.e2e.oracle import Key, SignedPath, verifies

A, B, ROUTER = Key(), Key(), Key(64496)
_versions = itertools.count()


def mount(folder, files):
    """As the kubelet updates a Secret's volume: it swaps one link to a hidden folder."""
    (version := folder / f"..{next(_versions)}").mkdir()
    for name, content in files.items():
        (version / name).write_bytes(content)
    (folder / "..new").symlink_to(version.name)
    (folder / "..new").replace(folder / "..data")
    for link in folder.glob("[!.]*"):
        if link.is_symlink() and link.name not in files:
            link.unlink()
    for name in files:
        if not (folder / name).is_symlink():
            (folder / name).symlink_to(f"..data/{name}")
    return folder


def signs_with(server, name, key):
    try:
        response = server.crypto.Sign(crypto_pb2.SignRequest(key_name=name, message=b"m"))
    except grpc.RpcError:
        return False
    return verifies(key.spki, response.signature, b"m")


def listed(server):
    keys = server.keys.ListKeys(keys_pb2.ListKeysRequest()).keys
    return {key.name: (keys_pb2.KeyPurpose.Name(key.purpose)[12:], key.asn) for key in keys}


def test_file_names_give_names_and_purposes(tmp_path):
    files = {
        "release.v2.pem": A.pem,
        "bare": A.pkcs8,
        "server.key.pem": A.pem,
        "windows.PEM": A.pem.replace(b"\n", b"\r\n").decode().encode("utf-16"),
        "exchange.ecdh.der": B.pkcs8,
        "edge1.as64496.key": ROUTER.pem,
        "vendor.asia.pub": B.spki,
    }
    (mount(tmp_path, files) / "lost+found").mkdir()
    with serve("--keys-dir", tmp_path) as server:
        assert listed(server) == {
            "release.v2": ("SIGN", 0),
            "bare": ("SIGN", 0),
            "server.key": ("SIGN", 0),
            "windows": ("SIGN", 0),
            "exchange": ("ECDH", 0),
            "edge1": ("BGPSEC", 64496),
            "vendor.asia": ("VERIFY", 0),
        }
        assert all(signs_with(server, name, A) for name in ("release.v2", "bare", "windows"))
        agreed = server.crypto.Ecdh(crypto_pb2.EcdhRequest(key_name="exchange", peer=A.inline))
        assert agreed.shared_secret == A.agree(B.spki)
        request = bgpsec_pb2.SignPathsRequest(
            key_name="edge1", routes=[SignedPath().route()], targets=[{"asn": 1}]
        )
        signed = server.bgpsec.SignPaths(request).bgpsec_paths[0]
        assert SignedPath().is_extended_by(signed, ROUTER, 1)
        assert not (server.state_dir / "keys").exists()


def test_changes_through_the_api_are_refused(tmp_path):
    with serve("--keys-dir", mount(tmp_path, {"a.pem": A.pem})) as server:
        for call, request in [
            (server.keys.CreateKey, keys_pb2.CreateKeyRequest(name="b")),
            (server.keys.ImportKey, keys_pb2.ImportKeyRequest(name="b", data=B.pem)),
            (server.keys.DeleteKey, keys_pb2.DeleteKeyRequest(name="a", ski=A.ski)),
        ]:
            with fails(StatusCode.FAILED_PRECONDITION, "--keys-dir"):
                call(request)
        assert list(listed(server)) == ["a"]


def test_it_follows_the_folder(tmp_path):
    (tmp_path / "retired").mkdir()
    (tmp_path / "retired/loop").symlink_to(".")  # No user can list it to its end.
    with serve("--keys-dir", tmp_path, "--pooled-nonces") as server:
        mount(tmp_path, {"a.pem": A.pem, "b.pem": B.pem})
        wait_for(lambda: server.metric("pathseal_nonce_pool_capacity", curve="P-256"), "the pool")
        wait_for(lambda: signs_with(server, "a", A) and signs_with(server, "b", B), "new keys")
        mount(tmp_path, {"a.pem": B.pem})
        wait_for(lambda: signs_with(server, "a", B) and len(listed(server)) == 1, "the change")


def test_a_reload_does_not_disturb_calls(tmp_path):
    request = crypto_pb2.BatchSignRequest(key_name="a", items=[{"message": b"m"}] * 4096)
    with serve("--keys-dir", mount(tmp_path, {"a.pem": A.pem})) as server:
        while server.log().count("Read the key folder") < 20:
            call = server.crypto.BatchSign.future(request)
            while not call.done():
                server.process.send_signal(signal.SIGHUP)
                server.status()
            assert len(call.result().signatures) == 4096


def test_damage_keeps_the_last_good_keys(tmp_path):
    def damaged():
        return server.metric("pathseal_damaged_key_files")

    (folder := tmp_path / "keys").mkdir()
    with serve("--keys-dir", mount(folder, {"a.pem": A.pem, "b.pem": B.pem})) as server:
        mount(folder, {"a.pem": A.pem[:99], "b.der": A.pkcs8, "b.pem": B.pem, "c.pem": b"junk"})
        wait_for(lambda: damaged() == 3, "the damage to be counted")
        assert signs_with(server, "a", A) and signs_with(server, "b", B)
        with fails(StatusCode.DATA_LOSS, '"c"'):
            server.crypto.Sign(crypto_pb2.SignRequest(key_name="c", message=b"m"))
        wait_for(lambda: "c.pem" in server.log(), "the log to name the file")
        assert A.pem.split(b"\n")[1].decode() not in server.log()

        mount(folder, {"a.pem": A.pem})
        wait_for(lambda: damaged() == 0 and len(listed(server)) == 1, "the repair")


def test_a_folder_that_is_gone_is_withdrawn_after_a_moment(tmp_path):
    (folder := tmp_path / "keys").mkdir()
    with serve("--keys-dir", mount(folder, {"a.pem": A.pem})) as server:
        folder.rename(tmp_path / "gone")
        server.process.send_signal(signal.SIGHUP)
        wait_for(lambda: "cannot list" in server.log(), "the loss of the folder")
        assert signs_with(server, "a", A)
        wait_for(lambda: not signs_with(server, "a", A), "the withdrawal")
        assert listed(server) == {}
        (tmp_path / "gone").rename(folder)
        wait_for(lambda: signs_with(server, "a", A), "its return")
        (folder / "..data").unlink()
        wait_for(lambda: not signs_with(server, "a", A), "a link to nothing to be withdrawn")


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"notes.txt": b"hello"}, "notes.txt"),
        ({"Release.pem": A.pem}, "use a-z"),
        ({"a.as0.pem": A.pem}, "needs its AS number"),
        ({"a.as4294967296.pem": A.pem}, "needs its AS number"),
        ({"a.ecdh.pem": A.spki}, "needs a private key"),
        ({"a.pem.bak": A.pem}, "backup"),
        ({"a.as64496.pem.old": A.pem}, "backup"),
        ({"a.ecdh.old.pem": A.pem}, "backup"),
        ({"a.ecdh.pem.old.pem": A.pem}, "backup"),
        ({"a.pem": A.pem, "a.ecdh.pem": B.pem}, "is a second one for a"),
    ],
)
def test_a_bad_file_stops_the_start(tmp_path, files, cause):
    assert cause in refusal("--keys-dir", mount(tmp_path, files))


def test_a_missing_folder_stops_the_start(tmp_path):
    assert "No such file" in refusal("--keys-dir", tmp_path / "absent")
    assert "excludes" in refusal("--keys-dir", tmp_path, "--convert-keys")


@pytest.mark.parametrize("encrypted", [False, True])
def test_replicas_share_the_files_of_a_store(tmp_path, encrypted):
    (tmp_path / "secret").write_text(Key().scalar.hex())
    secret = ["--store-key", tmp_path / "secret"]
    with short_folder() as state:
        flags = ["--keys-dir", state / "keys", *secret * encrypted]
        with serve(*flags[2:], state_dir=state) as maker:
            name = A.store(maker)
            with serve(*flags) as first, serve(*flags) as second:
                assert signs_with(first, name, A) and signs_with(second, name, A)
        other_way = refusal(*flags[:2], *secret * (not encrypted))
        assert ("no store key is given" if encrypted else "not encrypted") in other_way
        shutil.copy(state / f"keys/{name}.key", state / "keys/other.key")
        assert "renamed" in refusal(*flags)


def test_a_plain_key_cannot_slip_in_beside_encrypted_ones(tmp_path):
    (tmp_path / ".secret").write_text(Key().scalar.hex())
    folder = mount(tmp_path, {"a.pem": A.pem})
    assert "not encrypted" in refusal("--keys-dir", folder, "--store-key", tmp_path / ".secret")
