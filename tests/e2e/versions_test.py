"""Versions through the API: pins, load, rights, the store, a folder of keys, and metrics."""

import base64
import json
import random
import signal
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import grpc
import pytest
from grpc import StatusCode
from pathseal.v1 import bgpsec_pb2, crypto_pb2, keys_pb2

from tests.e2e.callers import ROUTER, create, tls_server
from tests.e2e.harness import PATIENCE, fails, refusal, serve, short_folder, wait_for
from tests.e2e.oracle import Key, SignedPath, verifies, write_json
from tests.e2e.pki import Certificate, grant

NOT_NOW = StatusCode.FAILED_PRECONDITION


def rotate(server, name, **fields):
    return server.keys.RotateKey(keys_pb2.RotateKeyRequest(name=name, **fields))


def retire(server, name, ski):
    return server.keys.RetireKey(keys_pb2.RetireKeyRequest(name=name, ski=ski))


def get(server, name):
    return server.keys.GetKey(keys_pb2.GetKeyRequest(name=name))


def sign(server, name, **fields):
    return server.crypto.Sign(crypto_pb2.SignRequest(key_name=name, message=b"m", **fields))


def verify(server, name, signature):
    return server.crypto.Verify(
        crypto_pb2.VerifyRequest(key={"name": name}, message=b"m", signature=signature)
    )


def test_a_pin_serves_until_its_version_is_retired():
    old, new, peer = Key(), Key(), Key()
    with serve() as server:
        signer, agreer = old.store(server), old.store(server, "ECDH")

        def agree(**pin):
            answer = server.crypto.Ecdh(
                crypto_pb2.EcdhRequest(key_name=agreer, peer=peer.inline, **pin)
            )
            return answer.ski, answer.shared_secret

        for name in (signer, agreer):
            rotate(server, name, data=new.pkcs8)
        for key, pin in ((new, {}), (old, {"ski": old.ski})):
            assert verifies(key.spki, sign(server, signer, **pin).signature, b"m")
            assert agree(**pin) == (key.ski, peer.agree(key.spki))
        for name, use in ((signer, lambda **pin: sign(server, signer, **pin)), (agreer, agree)):
            assert old.scalar in (server.state_dir / "keys" / f"{name}.key").read_bytes()
            retire(server, name, old.ski)
            assert old.scalar not in (server.state_dir / "keys" / f"{name}.key").read_bytes()
            with fails(NOT_NOW, "is retired"):
                use(ski=old.ski)


def test_a_staged_router_key_signs_no_path_even_if_pinned():
    with serve() as server:
        name = Key(1).store(server)
        staged = rotate(server, name).versions[1].ski
        request = bgpsec_pb2.SignPathsRequest(
            key_name=name, ski=staged, routes=[SignedPath().route()], targets=[{"asn": 2}]
        )
        with fails(NOT_NOW, "staged"):
            server.bgpsec.SignPaths(request)


@pytest.mark.parametrize("stop", [False, True])
def test_a_batch_says_which_version_signed_each_item(stop):
    rng, keys, stranger = random.Random(1), [Key() for _ in range(5)], Key()
    with serve() as server:
        name = keys[0].store(server)
        for key in keys[1:]:
            rotate(server, name, data=key.pkcs8, stage=key is keys[-1])
        retire(server, name, keys[1].ski)
        trusted = [key for key in keys if key is not keys[1]]
        signers = rng.choices(trusted, k=600) + rng.choices([*keys, stranger], k=100)
        items = [
            {"key_index": 1, "message": b"%d" % i, "signature": key.sign(b"%d" % i)}
            for i, key in enumerate(signers)
        ]
        request = crypto_pb2.BatchVerifyRequest(
            keys=[stranger.ref, {"name": name}], items=items, stop_at_first_failure=stop
        )
        answer = server.crypto.BatchVerify(request)
        idle = crypto_pb2.BatchVerifyRequest(keys=[{"name": name}])
        assert server.crypto.BatchVerify(idle).active_skis == [b""]
    assert answer.active_skis == [b"", keys[3].ski]
    others = {each.index: each.ski for each in answer.other_versions}
    found = [
        others.pop(i, keys[3].ski) if verdict == crypto_pb2.VERDICT_VALID else None
        for i, verdict in enumerate(answer.verdicts)
    ]
    wanted = [key.ski if key in trusted else None for key in signers]
    judged = wanted.index(None) if stop else len(wanted)
    assert found == wanted[:judged] + [None] * (len(wanted) - judged) and not others


def test_rotation_under_load_fails_no_call():
    with serve() as server, ThreadPoolExecutor(3) as pool:
        create(server, "k")
        done, seen = threading.Event(), set()

        def work():
            while not done.is_set():
                made = server.crypto.BatchSign(
                    crypto_pb2.BatchSignRequest(key_name="k", items=[{"message": b"m"}] * 200)
                )
                assert {verify(server, "k", made.signatures[i]).ski for i in (0, 100, 199)} == {
                    made.ski
                }
                seen.add(made.ski)

        workers = [pool.submit(work) for _ in range(3)]
        for _ in range(15):
            ski = rotate(server, "k").ski
            wait_for(lambda ski=ski: ski in seen or any(each.done() for each in workers), "its use")
        done.set()
        for each in workers:
            each.result()


def test_bringing_a_version_needs_the_right_to_import_and_the_log_says_what_was_done(tmp_path):
    grants = grant("r1.example", "rotate activate", "*"), grant("r1.example", "import", "b")
    with tls_server(tmp_path, *grants, flags=("--audit-log", tmp_path / "audit")) as server:
        create(server, "a", "b")
        client, brought = server.connect(ROUTER), Key()
        with fails(StatusCode.PERMISSION_DENIED, "import"):
            rotate(client, "a", data=brought.pem)
        made = rotate(client, "a", stage=True).versions[1].ski
        client.keys.ActivateKey(keys_pb2.ActivateKeyRequest(name="a", force=True))
        rotate(client, "b", data=brought.pem)
        sign(server, "b")
    lines = [json.loads(line) for line in (tmp_path / "audit").read_text().splitlines()[2:]]
    assert [
        (line["method"], line["status"], line.get("ski"), line.get("manner")) for line in lines
    ] == [
        ("RotateKey", "PERMISSION_DENIED", None, None),
        ("RotateKey", "OK", made.hex(), None),
        ("ActivateKey", "OK", made.hex(), "forced"),
        ("RotateKey", "OK", brought.ski.hex(), "imported"),
        ("Sign", "OK", brought.ski.hex(), None),
    ]


def test_a_kill_or_a_backup_at_any_moment_has_whole_keys(tmp_path):
    secret = tmp_path / "secret"
    secret.write_text("0123456789abcdef" * 4)
    rng, acknowledged = random.Random(2), []

    def churn(server):
        with suppress(grpc.RpcError):
            while True:
                acknowledged.append(rotate(server, "k").ski)
                for version in get(server, "k").versions[:-2]:
                    if version.state != keys_pb2.VERSION_STATE_RETIRED:
                        retire(server, "k", version.ski)

    def check(server):
        key = get(server, "k")
        assert verifies(key.public_key, sign(server, "k").signature, b"m")
        return [version.ski for version in key.versions]

    with short_folder() as folder, ThreadPoolExecutor(1) as pool:
        for turn in range(6):
            with serve("--store-key", secret, state_dir=folder / "live") as server:
                if turn == 0:
                    acknowledged.append(create(server, "k")[0].ski)
                assert acknowledged[-1] in check(server)[-2:]
                count, busy = len(acknowledged), pool.submit(churn, server)
                wait_for(lambda count=count: len(acknowledged) > count, "a rotation")
                backup = subprocess.run(
                    [
                        "tar",
                        "-cf",
                        folder / "backup",
                        "-C",
                        folder / "live",
                        "--exclude",
                        ".draft",
                        "keys",
                    ],
                    check=False,
                )
                assert backup.returncode in (0, 1)
                time.sleep(rng.random() / 50)
                server.stop(signal.SIGKILL)
                busy.result(PATIENCE)
            (restored := folder / str(turn)).mkdir(0o700)
            subprocess.run(["tar", "-xf", folder / "backup", "-C", restored], check=True)
            with serve("--store-key", secret, state_dir=restored) as server:
                assert set(check(server)) & set(acknowledged[count:])


def test_a_page_of_keys_with_long_chains_stays_under_a_mebibyte():
    leaf = Certificate(Certificate(), *(f"{'a' * 50}.{i}.example" for i in range(450)))
    with serve() as server:
        for i in range(40):
            server.keys.ImportKey(keys_pb2.ImportKeyRequest(name=f"k{i}", data=leaf.key))
            server.keys.SetCertificates(
                keys_pb2.SetCertificatesRequest(name=f"k{i}", chain=leaf.pem)
            )
        first = server.keys.ListKeys(keys_pb2.ListKeysRequest())
        rest = server.keys.ListKeys(keys_pb2.ListKeysRequest(page_token=first.next_page_token))
    assert first.ByteSize() < 1 << 20 < first.ByteSize() + rest.ByteSize()
    assert len(first.keys) + len(rest.keys) == 40


def test_replicas_rotate_in_the_manual_s_steps_with_no_failed_verification(tmp_path):
    old, new = Key(), Key()
    folders = tmp_path / "a", tmp_path / "b"
    for folder in folders:
        folder.mkdir()
        (folder / "k.pem").write_bytes(old.pem)

    def stage(folder):
        (folder / "k.PREVIOUS.pem").write_bytes(old.pem)
        (folder / "k.STAGED.pem").write_bytes(new.pem)

    steps = [
        (stage, old, {old.ski, new.ski}),
        (
            lambda folder: (folder / "k.STAGED.pem").replace(folder / "k.pem"),
            new,
            {old.ski, new.ski},
        ),
        (lambda folder: (folder / "k.PREVIOUS.pem").unlink(), new, {new.ski}),
    ]
    with serve("--keys-dir", folders[0]) as first, serve("--keys-dir", folders[1]) as second:

        def shows(server, active, skis):
            for signer, verifier in ((first, second), (second, first)):
                assert verify(verifier, "k", sign(signer, "k").signature).valid
            key = get(server, "k")
            return key.ski == active.ski and {each.ski for each in key.versions} == skis

        for step, *outcome in steps:
            for folder, server in zip(folders, (first, second), strict=True):
                step(folder)
                server.process.send_signal(signal.SIGHUP)
                wait_for(lambda server=server, outcome=outcome: shows(server, *outcome), "the step")
        with fails(NOT_NOW, "read-only"):
            rotate(first, "k")


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        ("k.STAGED.pem", "no file holds the active version"),
        ("k.pem k.STAGED-1.pem k.STAGED-2.pem", "more than one staged"),
        ("k.as1.pem k.PREVIOUS.pem", "its use is not"),
        ("k.pem k.STAGED.pem.old", "backup"),
        ("k.pem " + " ".join(f"k.PREVIOUS-{i}" for i in range(16)), "too many"),
    ],
)
def test_versions_that_do_not_fit_together_stop_the_start(tmp_path, names, cause):
    for name in names.split():
        (tmp_path / name).write_bytes(Key().pem)
    assert cause in refusal("--keys-dir", tmp_path)


def test_metrics_tell_a_key_s_age_and_its_standing_in_the_rpki(tmp_path):
    listed, lacking, leaf = Key(1), Key(1), Certificate(days=10)
    entry = {"asn": 1, "ski": listed.ski.hex(), "pubkey": base64.b64encode(listed.spki).decode()}
    feed = write_json(
        tmp_path / "feed.json", {"bgpsec_keys": [entry | {"expires": int(time.time()) + 3600}]}
    )
    with serve("--router-keys", feed) as server:
        names = listed.store(server), lacking.store(server)
        assert [server.metric("pathseal_key_in_rpki", key=name) for name in names] == [1, 0]
        assert 0 <= server.metric("pathseal_key_age_seconds", key=names[0]) < 600
        assert (
            3000 < server.metric("pathseal_key_expires_in_seconds", key=names[0], by="feed") <= 3600
        )
        server.keys.ImportKey(
            keys_pb2.ImportKeyRequest(
                name="own", data=leaf.key, purpose="KEY_PURPOSE_BGPSEC", asn=1
            )
        )
        server.keys.SetCertificates(keys_pb2.SetCertificatesRequest(name="own", chain=leaf.pem))
        assert (
            round(
                server.metric("pathseal_key_expires_in_seconds", key="own", by="certificate")
                / 86400
            )
            == 10
        )
        server.keys.DisableKey(keys_pb2.DisableKeyRequest(name=names[1]))
        assert f'"{names[1]}"' not in server.metrics_page()
        server.check_metrics()
