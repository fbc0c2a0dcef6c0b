"""Keys at rest: encryption, backups, crashes and bad disks."""

import ctypes
import hashlib
import itertools
import os
import random
import re
import resource
import signal
import subprocess
import threading
import time
from contextlib import suppress
from pathlib import Path

import grpc
import pytest
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from grpc import StatusCode
from pathseal.v1 import crypto_pb2
from pathseal.v1.keys_pb2 import CreateKeyRequest, DeleteKeyRequest, ListKeysRequest

from tests.e2e.harness import PATHSEALD, fails, refusal, serve, short_folder
from tests.e2e.oracle import SHA256, Key, verifies

OTHER = 54321  # A user and a group.


@pytest.fixture
def folder():
    with short_folder() as scratch:
        for name in ("one", "two"):
            (scratch / name).write_text(os.urandom(32).hex() + "\n")
        yield scratch


def stored(server):
    """Public keys by name. Each key must still sign."""
    assert server.metric("pathseal_damaged_key_files") == 0
    page = server.keys.ListKeys(ListKeysRequest())
    assert not page.next_page_token
    for key in page.keys:
        signed = server.crypto.Sign(crypto_pb2.SignRequest(key_name=key.name, message=b"m"))
        assert verifies(key.public_key, signed.signature, b"m")
    return {key.name: key.public_key for key in page.keys}


def fill(server, count):
    for i in range(count):
        server.keys.CreateKey(CreateKeyRequest(name=f"k{i}"))
    return stored(server)


def convert(folder, *flags):
    return subprocess.Popen([PATHSEALD, "--state-dir", folder, "--convert-keys", *flags])


def contents(folder):
    return {file.name: file.read_bytes() for file in (folder / "keys").glob("*.key")}


def test_an_encrypted_key_is_bound_to_its_name_purpose_and_as(folder):
    key = Key(64496)
    with serve("--store-key", folder / "one", state_dir=folder) as server:
        name = key.store(server)
    file = folder / "keys" / f"{name}.key"
    body = file.read_bytes()[:-32]
    assert key.scalar not in body
    secret = HKDF(SHA256, 48, None, b"pathseal store key").derive(
        (folder / "one").read_bytes().strip()
    )
    assert (
        AESGCM(secret[:32]).decrypt(body[-62:-50], body[-50:], body[:-64]) == b"\0\x20" + key.scalar
    )

    purpose_and_as = b"\3" + key.asn.to_bytes(4)
    for old, new in [
        (purpose_and_as, b"\1\0\0\0\0"),
        (purpose_and_as, b"\3\0\0\0\1"),
        (name.encode(), name.upper().encode()),
    ]:
        changed = body.replace(old, new, 1)
        file.write_bytes(changed + hashlib.sha256(changed).digest())
        with serve("--store-key", folder / "one", state_dir=folder) as server:
            assert server.metric("pathseal_stored_keys") == 0
            assert re.search(f"{name}.key.*changed after", server.log())


def test_a_store_opens_only_with_its_key(folder):
    with serve(state_dir=folder) as server:
        keys = fill(server, 3)
    assert "--convert-keys" in refusal("--store-key", folder / "one", state_dir=folder)
    assert convert(folder, "--store-key", folder / "one").wait() == 0
    before = contents(folder)

    assert "no store key is given" in refusal(state_dir=folder)
    assert "another store key" in refusal("--store-key", folder / "two", state_dir=folder)
    assert convert(folder, "--store-key", folder / "two").wait() == 1
    (folder / "short").write_text("hunter2")
    message = refusal("--store-key", folder / "short", state_dir=folder)
    assert "at least 32" in message and "hunter2" not in message
    assert contents(folder) == before

    systemd = os.environ | {"CREDENTIALS_DIRECTORY": str(folder)}
    text = (folder / "one").read_text().replace("\n", "\r\n")
    for encoding in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"):
        (folder / "saved").write_bytes(text.encode(encoding))
        with serve("--store-key-credential", "saved", state_dir=folder, env=systemd) as server:
            assert stored(server) == keys
    assert "--decrypt-keys" in refusal(
        "--convert-keys", "--previous-store-key", folder / "one", state_dir=folder
    )
    assert contents(folder) == before
    assert convert(folder, "--previous-store-key", folder / "one", "--decrypt-keys").wait() == 0
    with serve(state_dir=folder) as server:
        assert stored(server) == keys


def test_a_conversion_that_is_killed_half_way_loses_nothing(folder):
    with serve(state_dir=folder) as server:
        keys = fill(server, 300)
    previous = []
    for name in ("one", "two"):
        flags = ["--store-key", folder / name, *previous]
        before = contents(folder)
        process = convert(folder, *flags)
        first = folder / "keys" / next(n for n in os.listdir(folder / "keys") if n in before)
        while first.read_bytes() == before[first.name] and process.poll() is None:
            pass
        process.kill()
        process.wait()
        assert convert(folder, *flags).wait() == 0
        with serve("--store-key", folder / name, state_dir=folder) as server:
            assert stored(server) == keys
        previous = ["--previous-store-key", folder / name]


def test_a_kill_at_any_moment_keeps_what_was_acknowledged(folder):
    acknowledged, names, chance = {}, itertools.count(), random.Random(1)

    def create_until_killed(server):
        with suppress(grpc.RpcError):
            for name in itertools.islice(names, 40):
                key = server.keys.CreateKey(CreateKeyRequest(name=str(name)))
                acknowledged[key.name] = key.public_key

    for _ in range(10):
        with serve("--store-key", folder / "one", state_dir=folder) as server:
            assert acknowledged.items() <= stored(server).items()
            count = len(acknowledged)
            threads = [threading.Thread(target=create_until_killed, args=[server]) for _ in "ab"]
            for thread in threads:
                thread.start()
            while len(acknowledged) == count:
                time.sleep(0.001)
            time.sleep(chance.uniform(0, 0.01))
            server.stop(signal.SIGKILL)
            for thread in threads:
                thread.join()


def as_plain_owner():
    """Root would ignore the folder's mode."""
    pr_capbset_drop, cap_dac_override = 24, 1
    ctypes.CDLL(None).prctl(pr_capbset_drop, cap_dac_override, 0, 0, 0)


def test_a_disk_that_takes_no_writes_loses_nothing(folder):
    with serve(state_dir=folder, preexec_fn=as_plain_owner) as server:
        keys = fill(server, 2)
        new = CreateKeyRequest(name="new")
        (folder / "keys").chmod(0o500)
        with fails(StatusCode.FAILED_PRECONDITION, "Permission denied"):
            server.keys.CreateKey(new)
        with fails(StatusCode.FAILED_PRECONDITION, "Permission denied"):
            ski = server.keys.ListKeys(ListKeysRequest()).keys[0].ski
            server.keys.DeleteKey(DeleteKeyRequest(name="k0", ski=ski))
        (folder / "keys").chmod(0o700)
        # As on a full disk, the write stops part of the way.
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (50, resource.RLIM_INFINITY))
        with fails(StatusCode.FAILED_PRECONDITION, "cannot write"):
            server.keys.CreateKey(new)
        assert stored(server) == keys
    (folder / "keys").chmod(0o500)
    with serve(state_dir=folder, preexec_fn=as_plain_owner) as server:
        assert stored(server) == keys
    assert sorted(os.listdir(folder / "keys")) == ["k0.key", "k1.key"]


def paste(block, folder, **variables):
    """As into a terminal, where a command that fails does not stop the next."""
    variables |= {"PATH": f"{PATHSEALD.parent}:{os.environ['PATH']}", "XDG_STATE_HOME": str(folder)}
    command = ["bash", "-c", f"umask 022\n{block}"]
    return subprocess.run(command, cwd=folder, env=os.environ | variables).returncode


def recipe(word):
    blocks = re.findall(r"```sh\n(.*?)```", Path("docs/security.md").read_text(), re.DOTALL)
    [block] = [each for each in blocks if word in each]
    return block


def test_the_manuals_backup_is_private_and_restores(folder):
    with serve("--store-key", folder / "one", state_dir=folder / "old") as server:
        keys = fill(server, 3)
        assert [paste(recipe("--create"), folder, STATE="old") for _ in "12"] == [0, 0]
    backups = list(folder.glob("*.tar"))
    assert [each.stat().st_mode & 0o777 for each in backups] == [0o600] * 2
    restore = recipe("--extract")
    assert [paste(restore, folder, STATE="new", BACKUP=backups[0].name) for _ in "12"] == [0, 1]
    with serve("--store-key", folder / "one", state_dir=folder / "new") as server:
        assert stored(server) == keys
        assert "another server" in refusal("--convert-keys", state_dir=folder / "new")


def test_the_manuals_encryption_may_be_pasted_twice(folder):
    with serve(state_dir=folder / "pathseal") as server:
        keys = fill(server, 3)
    assert [paste(recipe("--convert-keys"), folder) for _ in "12"] == [0, 0]
    assert (folder / "store.key").stat().st_mode & 0o777 == 0o600
    with serve("--store-key", folder / "store.key", state_dir=folder / "pathseal") as server:
        assert stored(server) == keys


def test_a_missing_store_is_not_converted(folder):
    for state in (folder / "mistyped", folder):
        assert "No such file" in refusal(
            "--convert-keys", "--store-key", folder / "one", state_dir=state
        )
    assert sorted(os.listdir(folder)) == ["one", "two"]


def give_away(*paths):
    try:
        for path in paths:
            os.chown(path, OTHER, OTHER)
    except OSError:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("only root can give files away")


@pytest.mark.parametrize("place", [".", "keys", "keys/k0.key"])
def test_a_store_where_another_user_could_plant_a_key_is_refused(folder, place):
    with serve(state_dir=folder) as server:
        keys = fill(server, 1)
    path = folder / place
    mode = path.stat().st_mode
    for bit in (0o020, 0o002, 0o1002):
        path.chmod(mode | bit)
        for flags in ([], ["--convert-keys", "--store-key", folder / "one"]):
            assert f'{path.name}" can be written by other' in refusal(*flags, state_dir=folder)
    path.chmod(mode | 0o055)
    with serve(state_dir=folder) as server:
        assert stored(server) == keys
    give_away(path)
    assert f"belongs to user {OTHER}" in refusal(state_dir=folder)


def test_a_folder_above_the_store_must_not_let_others_swap_it(folder):
    (folder / "above/state").mkdir(parents=True, mode=0o700)
    (folder / "link").symlink_to("above/state")
    (folder / "above").chmod(0o777)
    for state in ("above/state", "link"):
        assert 'above" can be written by other' in refusal(state_dir=folder / state)
    (folder / "above").chmod(0o1777)
    with serve(state_dir=folder / "link") as server:
        assert len(fill(server, 1)) == 1


def test_root_converts_for_the_stores_owner(folder):
    for state in ("theirs", "roots"):
        with serve(state_dir=folder / state) as server:
            fill(server, 2)
    theirs = folder / "theirs"
    give_away(theirs, *theirs.rglob("*"))
    (theirs / "keys/k1.key").unlink()
    (theirs / "keys/k1.key").symlink_to(folder / "roots/keys/k1.key")
    before = contents(theirs)
    assert convert(theirs, "--store-key", folder / "one").wait() == 1
    facts = (theirs / "keys/k0.key").stat()
    assert (facts.st_uid, facts.st_gid, facts.st_mode & 0o777) == (OTHER, OTHER, 0o600)
    assert contents(theirs)["k0.key"] != before["k0.key"]
    assert (theirs / "keys/k1.key").is_symlink()  # Root's key has not become theirs.
