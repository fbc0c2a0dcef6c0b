"""Keys, signatures and secrets, exchanged with the openssl command; usage; finding the server."""

import base64
import hashlib
import json
import os
import random
import re
import subprocess

import pytest
from cryptography.hazmat.primitives.asymmetric.utils import decode_dss_signature

from tests.cli.command import Cli, as_saved
from tests.e2e.harness import free_address, program, serve, short_folder
from tests.e2e.oracle import Key, verifies
from tests.e2e.pki import Certificate, grant, tls_flags


@pytest.fixture(scope="module")
def server():
    with serve() as running:
        yield running


@pytest.fixture
def cli(server, tmp_path):
    return Cli(tmp_path, server.target)


def openssl(cli, words):
    command = [program("openssl"), *words.split()]
    done = subprocess.run(command, cwd=cli.folder, check=True, capture_output=True)
    return done.stdout + done.stderr


def openssl_key(cli):
    openssl(cli, "ecparam -name prime256v1 -genkey -out private.pem")
    openssl(cli, "pkey -in private.pem -pubout -out public.pem")


def commands(cli, parent=""):
    listing = cli(f"{parent} --help").out.partition("Commands:\n")[2].partition("\n\n")[0]
    names = re.findall(r"^  (\S+)", listing, re.MULTILINE)
    return [leaf for name in names for leaf in commands(cli, f"{parent} {name}")] or [parent]


def test_every_command_has_examples_that_parse(tmp_path):
    cli = Cli(tmp_path)
    found = commands(cli)
    assert {" sign", " key create", " path validate", " demo"} <= set(found)
    for command in found:
        examples = cli(f"{command} --help").out.partition("Examples:\n")[2].strip().splitlines()
        assert examples, command
        for example in examples:
            words = re.search(rf"pathseal({command}[^<>|]*)", example)[1]
            if command != " demo":  # The others stop for want of a server or a file.
                local = re.sub(r"--server \S+", "", words)
                error = cli(local, status=1).err if command == " health" else cli.error(local)
                assert re.search("no server answers|cannot open", error), example


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "Commands:"),
        ("key", "create"),
        ("sing", "sing"),
        ("key create", "NAME is required; see `pathseal key create --help`"),
        ("key create k --as 4294967296", "--as"),
        ("key create k --purpose bgpsec", "needs --as"),
        ("key create k --purpose signing", "choose from sign, ecdh, bgpsec, verify"),
        ("sign", "--key is required"),
        ("sign -k k --hash md5", 'unknown hash "md5"'),
        ("sign -k absent", "absent"),
        ("verify -s sig", "--key NAME or --public-key FILE"),
        ("verify -k k -s absent.sig", "cannot open absent.sig: No such file"),
        ("verify -k k -s .", "is a folder"),
        ("demo --routes 0", "from 1 to"),
        ("info --server pathseald.sock", "unix:PATH or HOST:PORT"),
    ],
)
def test_mistakes_exit_2_and_name_the_cause(cli, words, message):
    assert message in cli.error(words)


def test_an_empty_value_is_not_an_absent_option(cli):
    assert "--hash: it is empty" in cli.error("sign -k k --hash", "")


def test_finds_the_server_as_the_server_finds_its_folder():
    with short_folder() as home:
        cli = Cli(home)
        assert "start one with `pathseald`" in cli.error("info")
        assert f"`pathseald --state-dir {home}/x`" in cli.error(f"info --state-dir {home}/x")
        address = free_address()
        with serve("--listen", address, state_dir=home / "pathseal") as server:
            info = cli("info --json").json
            assert info["server"] == server.target
            assert cli("--version").out == f"pathseal {info['version']}\n"
            assert "prime256v1" in info["curves"][0]["aliases"]
            assert "P-256" in cli("info").out

            cli.env["PATHSEAL_SERVER"] = f"unix:{home}/nothing"
            assert "nothing" in cli.error("info")
            for flag in ["--state-dir pathseal", f"--server {server.socket}"]:
                cli(f"{flag} key list")
                cli(f"key list {flag}")

            key = Key()
            cli.write("key", key.spki)
            cli.write("sig", key.sign(b""))
            assert cli(f"verify --server {address} -p key -s sig").out == "valid\n"
            name = key.store(server)
            assert "give --hash" in cli.error(f"verify --server {address} -k {name} -s sig")
            cli(f"verify --server {address} -k {name} -s sig --hash sha256")


def test_life_of_a_key(cli):
    key = cli("key create life --as AS1.10 --json").json
    assert (key["curve"], key["purpose"], key["asn"]) == ("P-256", "bgpsec", 65546)
    assert key["ski"] == hashlib.sha1(base64.b64decode(key["public_key"])[-65:]).hexdigest()
    assert cli("key show life --json").json == key
    assert re.search(rf"life +P-256 +bgpsec +65546 +{key['ski']} +1 +false\n", cli("key list").out)
    assert "exists" in cli.error("key create life")

    assert "--ski" in cli.error("key delete life")
    cli.error(f"key delete life --ski {'00' * 20}")
    assert cli.on_terminal("key delete life", b"y\n")[0] == 2
    cli(f"key delete life --ski {key['ski'].upper()}")
    assert "life" not in [row["name"] for row in cli("key list --json").rows]

    cli("key create life")
    assert cli.on_terminal("key delete life", b"life\n")[0] == 0
    cli.error("key show life")


@pytest.mark.parametrize("hash", ["", "sha224", "sha384", "sha512"])
def test_signatures_pass_both_ways_with_openssl(cli, hash):
    openssl_key(cli)
    cli(f"key import both{hash} private.pem")
    ours, theirs = f"--hash {hash}" if hash else "", f"-{hash or 'sha256'}"
    message = random.Random(1).randbytes(200_001)
    cli.write("message", message)

    cli(f"sign -k both{hash} {ours} message -o file.sig")
    cli.write("pipe.sig", cli(f"sign -k both{hash} {ours}", stdin=message).raw)
    cli(f"key export both{hash} -o exported.pem")
    assert cli.read("exported.pem") == cli.read("public.pem")
    for name in ["file.sig", "pipe.sig"]:
        openssl(cli, f"dgst {theirs} -verify public.pem -signature {name} message")

    openssl(cli, f"dgst {theirs} -sign private.pem -out binary.sig message")
    openssl(cli, f"dgst {theirs} -sign private.pem -hex -out hex.sig message")
    assert cli(f"verify -p public.pem -s binary.sig {ours} message").out == "valid\n"
    cli(f"verify -k both{hash} -s hex.sig {ours}", stdin=message)
    wrong = cli(f"verify -p public.pem -s binary.sig {ours} --json", stdin=message[1:], status=1)
    assert (wrong.json["valid"], wrong.json["verdict"]) == (False, "invalid")


def test_a_file_is_hashed_as_it_is_at_any_size(cli, server):
    key = Key()
    name = key.store(server)
    for message in [b"", b"\xef\xbb\xbfa\r\n", b"\x1f\x8b\x08 not gzip", bytes(40 << 20)]:
        cli.write("message", message)
        assert verifies(key.spki, cli(f"sign -k {name} message").raw, message)
    digest = hashlib.sha256(b"ready").hexdigest()
    assert verifies(key.spki, cli(f"sign -k {name} --digest {digest}").raw, b"ready")
    assert "32" in cli.error(f"sign -k {name} --digest {digest[2:]}")


def test_signing_options(cli, server):
    key = Key()
    sign = f"sign -k {key.store(server)} --nonce deterministic"
    der = cli(sign).raw
    assert cli(f"{sign} --form hex").out == der.hex() + "\n"
    assert base64.b64decode(cli(f"{sign} --form base64").raw) == der
    assert cli(f"{sign} --json").json["signature"] == der.hex()
    assert cli.on_terminal(f"{sign} /dev/null") == (0, der.hex() + "\r\n")

    pair = cli(f"{sign} --encoding p1363").raw
    assert pair == b"".join(half.to_bytes(32) for half in decode_dss_signature(der))
    cli.write("key", key.spki)
    cli.write("sig", pair)
    cli("verify -p key -s sig --encoding P1363")
    assert "P1363" in cli("verify -p key -s sig", status=1).out.upper()


def pem(label, der):
    return f"-----BEGIN {label}-----\n{base64.encodebytes(der).decode()}-----END {label}-----\n"


def spellings(data):
    url = base64.urlsafe_b64encode(data).decode().rstrip("=")
    return [data.hex(":").upper(), "0x" + data.hex(), base64.encodebytes(data).decode(), url]


def test_signatures_and_keys_as_people_save_them(cli):
    key = Key()
    signature = key.sign(b"")
    x, y = (spellings(half)[-1] for half in (key.point[1:33], key.point[33:]))
    jwk = json.dumps({"kty": "EC", "crv": "P-256", "x": x, "y": y}, indent=1)
    keys = [*spellings(key.spki), pem("PUBLIC KEY", key.spki), jwk]
    signatures = [*spellings(signature), pem("SIGNATURE", signature), signature.hex(" ")]
    for key_text, signature_text in zip(keys, signatures, strict=True):
        for how, saved in as_saved(key_text).items():
            cli.write("key", saved)
            cli.write("sig", as_saved(signature_text)[how])
            cli("verify -p key -s sig")
    cli.write("key", key.point.hex())
    cli("verify -p key -s sig --curve prime256v1")
    assert "curve" in cli.error("verify -p key -s sig")
    cli.write("key", key.pkcs8)
    assert "private" in cli.error("verify -p key -s sig")
    cli.write("sig", signature.hex()[1:])
    assert "odd number" in cli.error("verify -p key -s sig")
    cli.write("key", key.spki)
    assert "only one file" in cli.error("verify -p key -s -", stdin=signature)


def test_imports_keys_as_people_save_them(cli):
    key = Key()
    forms = [
        key.pkcs8,
        base64.b64encode(key.pkcs8),
        *as_saved(pem("PRIVATE KEY", key.pkcs8)).values(),
    ]
    for number, saved in enumerate(forms):
        assert cli(f"key import saved{number} - --json", stdin=saved).json["ski"] == key.ski.hex()
    assert "standard input is empty" in cli.error("key import bad -")


def test_ecdh_agrees_with_openssl_and_guards_the_secret(cli):
    openssl_key(cli)
    cli("key create exchange --purpose ecdh")
    cli("key export exchange -o stored.pem")
    cli.write("secret", "old").chmod(0o644)
    for flags, ours in [("-k exchange", "stored.pem"), ("--ephemeral fresh.pem", "fresh.pem")]:
        cli(f"ecdh {flags} --peer public.pem -o secret")
        expected = openssl(cli, f"pkeyutl -derive -inkey private.pem -peerkey {ours}")
        assert cli.read("secret") == expected
        assert (cli.folder / "secret").stat().st_mode & 0o777 == 0o600

    with (cli.folder / "redirected").open("wb") as out:
        os.fchmod(out.fileno(), 0o644)
        assert cli.start("ecdh -k exchange --peer public.pem --json", stdout=out).wait() == 0
        assert os.fstat(out.fileno()).st_mode & 0o777 == 0o600
    assert len(json.loads(cli.read("redirected"))["shared_secret"]) == 64


def test_a_failure_loses_no_file(cli, server):
    name = Key().store(server)
    cli.write("kept", "kept")
    cli.write("peer", Key().spki)
    cli.error(f"ecdh -k {name} --peer peer -o kept")
    assert "is an input too" in cli.error(f"sign -k {name} kept -o ./kept")
    assert cli.read("kept") == b"kept"
    assert sorted(path.name for path in cli.folder.iterdir()) == ["kept", "peer"]
    with open("/dev/full", "wb") as full:
        for words in [f"sign -k {name} kept", "key list"]:
            process = cli.start(words, stdout=full)
            assert b"No space left" in process.communicate()[1]
            assert process.returncode == 2


def test_names_cannot_drive_the_terminal(cli):
    error = cli.error("verify -k k -s", "\x1b[2Jé\u202e")
    assert r"\x1b[2Jé\xe2\x80\xae" in error


def test_csr_is_what_openssl_expects(cli):
    cli("key create router --as 64496")
    cli("key csr router --router-id 192.0.2.1 -o csr.pem")
    cli("key csr router --router-id 3221225985 --form der -o csr.der")
    for flags in ["-in csr.pem", "-in csr.der -inform der"]:
        text = openssl(cli, f"req {flags} -verify -noout -subject -pubkey").decode()
        assert "verify OK" in text and "ROUTER-0000FBF0" in text and "C0000201" in text
        assert cli("key export router").out in text
    assert "dotted quad" in cli.error("key csr router --router-id edge1")


def test_mutual_tls(tmp_path):
    authority, address = Certificate(), free_address()
    client = Certificate(authority, "job.example")
    flags = tls_flags(tmp_path, authority, grant("job.example", "create sign", "mine"))
    cli = Cli(tmp_path, address)
    cli.write("cert", client.pem)
    cli.write("key", client.key.replace(b"\n", b"\r\n"))
    cli.write("other", Certificate().pem)
    tls = "--server-ca client-ca --server-name localhost"
    with serve("--listen", address, *flags):
        cli(f"key create mine {tls} --tls-cert cert --tls-key key")
        assert "client certificate" in cli.error(f"sign --key mine cert {tls}")
        assert "give --server-ca" in cli.error("info")
        assert "trusts" in cli.error("info --server-ca other --server-name localhost")
        assert "go together" in cli.error(f"info {tls} --tls-key key")
        assert "not the key of" in cli.error(f"info {tls} --tls-cert cert --tls-key tls-key")
        cli.env |= {"PATHSEAL_TLS_CERT": "cert", "PATHSEAL_TLS_KEY": "key"}
        cli(f"sign --key mine cert -o signature {tls}")
        cli(f"verify --key mine --signature signature cert {tls}")
        assert 'create on "theirs"' in cli.error(f"key create theirs {tls}")


@pytest.mark.parametrize(("curve", "hash_name"), [("secp256k1", "sha256"), ("P-521", "sha512")])
def test_the_hash_follows_the_curve(cli, curve, hash_name):
    cli.write("app", "text")
    cli(f"key create on-{hash_name} --curve {curve}")
    cli(f"key export on-{hash_name} -o public.pem")
    cli(f"sign --key on-{hash_name} app -o app.sig")
    openssl(cli, f"dgst -{hash_name} -verify public.pem -signature app.sig app")
    cli("verify --public-key public.pem --signature app.sig app")


def test_sm2_files_and_rows_take_an_id(cli):
    cli.write("app", "text")
    openssl(cli, "ecparam -name SM2 -genkey -out private.pem")
    cli("key import guomi private.pem")
    cli("key export guomi -o public.pem")
    for flags, name in [("", "1234567812345678"), ("--sm2-id alice --hash sm3", "alice")]:
        cli(f"sign --key guomi app -o app.sig {flags}")
        openssl(cli, f"dgst -sm3 -sigopt distid:{name} -verify public.pem -signature app.sig app")
    openssl(cli, "dgst -sm3 -sigopt distid:alice -sign private.pem -out app.sig app")
    for key in ("--key guomi", "--public-key public.pem"):
        cli(f"verify {key} --signature app.sig app --sm2-id alice")
        assert "SM2 ID" in cli(f"verify {key} --signature app.sig app", status=1).out
    assert "limit is 8191" in cli.error("sign --key guomi app --sm2-id", "a" * 8192)

    sign = "sign --key guomi --batch - --json"
    signed = cli(sign, stdin=b"message,sm2_id\ntext,alice\n").rows
    signed += cli(f"{sign} --sm2-id bob", stdin=b"message,sm2_id\ntext,\n").rows
    rows = "message,sm2_id,signature\n" + "".join(
        f"text,{name},{row['signature']}\n" for row in signed for name in ("alice", "bob")
    )
    checked = cli("verify --key guomi --batch - --json", stdin=rows.encode(), status=1).rows
    assert [row["verdict"] for row in checked] == ["valid", "invalid", "invalid", "valid"]


def test_info_marks_weak_curves(cli):
    weak = {curve["name"]: curve["weak"] for curve in cli("info --json").json["curves"]}
    assert (weak["P-192"], weak["P-224"]) == (True, False)
    assert re.search(r"P-192 +96 +weak", cli("info").out)
    assert "--allow-weak-curves" in cli.error("key create old --curve P-192")
