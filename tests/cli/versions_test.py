"""Rotation and the states of versions, checked with OpenSSL."""

import base64
import json
import re
import time

import pytest
from cryptography.hazmat.primitives.asymmetric import ec

from tests.cli.command import Cli
from tests.e2e.harness import free_address, serve, short_folder, wait_for
from tests.e2e.oracle import Key, verifies, write_router_keys


@pytest.fixture
def cli(tmp_path):
    with serve() as server:
        it = Cli(tmp_path, server.target)
        it.write("m", "m")
        yield it


def states(key):
    return [(each["ski"], each["state"]) for each in key["versions"]]


def signer(cli, *keys):
    signature = cli("sign --key k m").raw
    [key] = [each for each in keys if verifies(each.spki, signature, b"m")]
    return key


def test_a_version_goes_through_its_states(cli):
    keys = first, second, third = Key(), Key(), Key()
    cli("key import k -", stdin=first.pem)
    assert cli("key rotate k - --json", stdin=second.pem).json["ski"] == second.ski.hex()
    staged = cli("key rotate k - --stage --json", stdin=third.pem).json
    assert states(staged) == list(
        zip([key.ski.hex() for key in keys], ["previous", "active", "staged"], strict=True)
    )
    assert [bool(each["activated"]) for each in staged["versions"]] == [True, True, False]
    assert cli("key list --json").json["ski"] == second.ski.hex()
    assert signer(cli, *keys) is second
    for key in keys:
        cli.write("sig", key.sign(b"m"))
        assert cli("verify --key k -s sig m --json").json["ski"] == key.ski.hex()
    assert "staged version already" in cli.error("key rotate k --stage")

    cli("key activate k")
    assert signer(cli, *keys) is third
    assert "no staged version" in cli.error("key activate k")
    cli(f"key activate k --ski {first.ski.hex()}")
    assert signer(cli, *keys) is first
    assert "active version" in cli.error(f"key retire k --ski {first.ski.hex()}")
    shown = cli(f"key retire k --ski {third.ski.hex()}").out
    assert all(key.ski.hex() in shown for key in keys) and shown.count("retired") == 1
    cli("verify --key k -s sig m", status=1)
    assert "is retired" in cli.error(f"key activate k --ski {third.ski.hex()}")
    assert "retired version" in cli.error("key rotate k -", stdin=third.pem)
    assert "no version" in cli.error(f"key retire k --ski {Key().ski.hex()}")


def test_commands_can_pin_an_older_version(cli):
    old, peer = Key(), Key()
    for name, use in (("k", ""), ("e", "--purpose ecdh"), ("r", "--as 64496")):
        cli(f"key import {name} - {use}", stdin=old.pem)
        cli(f"key rotate {name}")
    cli("key activate r --force")
    pin = f"--ski {old.ski.hex()}"
    assert verifies(old.spki, cli(f"sign --key k {pin} m").raw, b"m")
    row = cli(f"sign --key k {pin} --batch - --json", stdin=b"message\nm\n").json
    assert verifies(old.spki, bytes.fromhex(row["signature"]), b"m")
    agreed = cli(f"ecdh --key e {pin} --peer - --json", stdin=peer.spki).json
    assert agreed["shared_secret"] == peer.private.exchange(ec.ECDH(), old.public).hex()
    assert agreed["ski"] == old.ski.hex()
    assert old.ski.hex() in cli(f"path sign --key r {pin} --originate 10.0.0.0/8 --to 1").out
    cli(f"key retire k {pin}")
    assert "retired" in cli.error(f"sign --key k {pin} m")
    assert "retired" in cli.error(f"sign --key k {pin} --batch -", stdin=b"message\nm\n")


def test_a_pinned_version_on_sm2_hashes_its_own_key(cli):
    ski = cli("key create k --curve SM2 --json").json["ski"]
    cli("key export k -o old.pem")
    cli("key rotate k")
    cli(f"sign --key k --ski {ski} m -o sig")
    cli("verify -p old.pem -s sig m")


def test_a_version_must_fit_its_key(cli):
    cli("key create k")
    assert "share their curve" in cli.error("key rotate k -", stdin=Key(curve=ec.SECP224R1()).pem)
    assert "this one is public" in cli.error("key rotate k -", stdin=Key().spki)
    assert "empty" in cli.error("key rotate k -")
    cli("key import public -", stdin=Key().spki)
    assert "no private half" in cli.error("key rotate public")
    assert len(cli("key rotate public - --json", stdin=Key().spki).json["versions"]) == 2
    assert len(cli("key show k --json").json["versions"]) == 1
    address = free_address()
    with serve("--listen", address):
        assert "without TLS" in cli.error(f"key rotate k - --server {address}", stdin=Key().pem)


def test_versions_have_a_limit_and_all_must_be_named_to_delete_them(cli):
    skis = [cli(f"key {verb} k --json").json["ski"] for verb in ["create"] + ["rotate"] * 15]
    assert "16 versions" in cli.error("key rotate k")
    cli(f"key retire k --ski {skis.pop(0)}")
    skis.append(cli("key rotate k --json").json["ski"])
    for some in (skis[-1:], skis[1:], skis[-1:] * 16):
        assert "nothing was deleted" in cli.error(f"key delete k --ski {','.join(some)}")
    cli(f"key delete k --ski {','.join(skis)}")
    cli("key create k")
    cli("key rotate k")
    status, screen = cli.on_terminal("key delete k", b"k\n")
    assert status == 0 and "1 other version" in screen
    assert "no key is named" in cli.error("key show k")


def test_a_disabled_key_only_verifies(cli):
    cli("key create k")
    cli("key create e --purpose ecdh")
    cli("key create r --as 1")
    cli("sign --key k m -o sig")
    cli.write("peer", Key().spki)
    uses = {
        "k": "sign --key k m",
        "e": "ecdh --key e --peer peer",
        "r": "path sign --key r --originate 10.0.0.0/8 --to 2",
    }
    for name, use in uses.items():
        assert cli(f"key disable {name} --json").json["disabled"]
        assert "is disabled" in cli(use, status=2).err
        cli("verify --key k -s sig m")
        cli(f"key enable {name}")
        cli(use)


@pytest.mark.parametrize("curve", ["P-256", "SM2"])
def test_every_way_to_verify_takes_every_version(cli, curve):
    skis, rows = [], ["message,signature"]
    for i, words in enumerate([f"create k --curve {curve}", "rotate k", "rotate k"]):
        skis.append(cli(f"key {words} --json").json["ski"])
        cli.write(f"signed/{i}", "m")
        signature = cli("sign --key k m").raw
        cli.write(f"signed/{i}.sig", signature)
        rows.append(f"m,{signature.hex()}")
    cli.write("rows", "\n".join(rows))
    for i, ski in enumerate(skis):
        assert cli(f"verify --key k -s signed/{i}.sig m --json").json["ski"] == ski
    jobs = ["verify --key k --batch rows --json", "verify --key k --detached signed --json"]
    for job in jobs:
        assert [row["signed_by"] for row in cli(job).rows] == skis
    cli(f"key retire k --ski {skis[1]}")
    for job in jobs:
        assert [row["verdict"] for row in cli(job, status=1).rows] == ["valid", "invalid", "valid"]


def test_a_job_that_verifies_follows_rotation_but_not_another_key(cli):
    old, new, stranger = Key(), Key(), Key()
    cli("key import k -", stdin=old.pem)
    with cli.start("verify --key k --batch - --json") as job:

        def verdict(key):
            job.stdin.write(
                json.dumps({"message": "m", "signature": key.sign(b"m").hex()}).encode() + b"\n"
            )
            job.stdin.flush()
            return json.loads(job.stdout.readline())["verdict"]

        assert verdict(old) == "valid"
        cli("key rotate k -", stdin=new.pem)
        cli(f"key retire k --ski {old.ski.hex()}")
        assert (verdict(old), verdict(new)) == ("invalid", "valid")
        cli(f"key delete k --ski {new.ski.hex()}")
        cli("key import k -", stdin=stranger.pem)
        assert verdict(stranger) == "error"


def test_a_jwk_set_has_the_versions_that_verify(cli):
    keys = retired, old, active, staged = Key(), Key(), Key(), Key()
    for key, words in zip(
        keys, ["import k -", "rotate k -", "rotate k -", "rotate k - --stage"], strict=True
    ):
        cli(f"key {words}", stdin=key.pem)
    cli(f"key retire k --ski {retired.ski.hex()}")

    def url(data):
        return base64.urlsafe_b64encode(data).decode().rstrip("=")

    cli("key export k --form jwks -o set")
    assert json.loads(cli.read("set"))["keys"] == [
        {
            "kty": "EC",
            "crv": "P-256",
            "kid": key.ski.hex(),
            "x": url(key.point[1:33]),
            "y": url(key.point[33:]),
            "use": "sig",
            "alg": "ES256",
        }
        for key in (active, old, staged)
    ]
    cli.write("sig", old.sign(b"m"))
    cli(f"verify -p set --kid {old.ski.hex()} -s sig m")
    assert cli(f"key export k --form der --ski {old.ski.hex()}").raw == old.spki
    assert "retired" in cli.error(f"key export k --ski {retired.ski.hex()}")
    cli("key create binary --curve K-283")
    assert "no name for" in cli.error("key export binary --form jwks")


def test_a_router_key_waits_for_the_rpki(tmp_path):
    old, new, other = Key(64496), Key(64496), Key(64497)
    feed = write_router_keys(tmp_path / "feed.json", [old, new.for_as(64497)])

    def rpki(cli):
        return [each["rpki"] for each in cli("key show k --json").json["versions"]]

    def publish(cli, *keys):
        write_router_keys(feed, [other, *keys])
        wanted = ["present" if key in keys else "absent" for key in (old, new)]
        wait_for(lambda: rpki(cli) == wanted, "the router keys")

    with short_folder() as state:
        with serve(state_dir=state) as server:
            cli = Cli(tmp_path, server.target)
            cli("key import k - --as 64496", stdin=old.pem)
            assert states(cli("key rotate k - --json", stdin=new.pem).json)[1][1] == "staged"
            assert new.point in cli("key csr k --router-id 1 --form der").raw
            assert rpki(cli) == [None, None]
            assert "is not known" in cli.error("key activate k")
        with serve("--router-keys", feed, state_dir=state):
            assert rpki(cli) == ["present", "absent"]
            assert "do not hold it for AS64496, and must have for 24h" in cli.error(
                "key activate k"
            )
            publish(cli, old, new)
            assert " are left" in cli.error("key activate k")

        # The server first saw it two hours ago.
        (state / "staging").write_text(f"64496 {new.ski.hex()} {int(time.time()) - 7200}\n")
        with serve("--router-keys", feed, state_dir=state):
            assert re.search("of 24h, (22h|21h5)", cli.error("key activate k"))
        with serve("--router-keys", feed, "--staging-period", "3600", state_dir=state) as server:
            assert cli("key activate k --json").json["ski"] == new.ski.hex()
            assert " are left" in cli.error(f"key activate k --ski {old.ski.hex()}")
            cli(f"key activate k --ski {old.ski.hex()} --force")
            publish(cli, old)
            wait_for(lambda: new.ski.hex() not in (state / "staging").read_text(), "the record")
            publish(cli, old, new)
            assert " are left" in cli.error(f"key activate k --ski {new.ski.hex()}")
            assert len(json.loads(cli("key export k --form validator").raw)["bgpsec_keys"]) == 2


def test_the_wait_of_a_first_version_does_not_begin_with_the_second(tmp_path):
    key = Key(64496)
    with serve("--router-keys", write_router_keys(tmp_path / "feed.json", [key])) as server:
        Cli(tmp_path, server.target)("key import k - --as 64496", stdin=key.pem)
        assert key.ski.hex() in (server.state_dir / "staging").read_text()
