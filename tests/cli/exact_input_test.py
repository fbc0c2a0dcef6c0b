"""What is signed or checked is exactly what the user meant, or it is an error."""

import base64
import hashlib
import json
import subprocess

import pytest

from tests.cli.command import PATHSEAL, Cli
from tests.e2e.harness import serve
from tests.e2e.oracle import Key, verifies

KEY = Key()


@pytest.fixture(scope="module")
def server():
    with serve() as running:
        running.key = KEY.store(running)
        yield running


@pytest.fixture
def cli(server, tmp_path):
    return Cli(tmp_path, server.target)


@pytest.fixture
def signed(cli, server):
    """For each row, which of `messages` it has signed; or else its error."""

    def run(text, messages, status=0):
        words = f"sign --key {server.key} --batch - --json --form hex"
        return [
            row["error"]
            or next(
                m
                for m in messages
                if verifies(KEY.spki, bytes.fromhex(row["signature"]), m.encode())
            )
            for row in cli(words, stdin=text.encode(), status=status).rows
        ]

    return run


def test_a_row_above_the_header_is_no_title(cli, server):
    words, good = f"verify --key {server.key} --batch - --json", KEY.sign(b"m").hex()
    table = f"id,message,signature\n1,m,{good}\n"
    titled = f"Releases,,\nExported, 2026\nFrom {'a1' * 32}\n{'-' * 99}\n\n{table}"
    titled = f'"Q4" Signatures, by team\nOf /srv/{"nightly_batches/2026/" * 4}All.csv\n{titled}'
    assert [row["verdict"] for row in cli(words, stdin=titled.encode()).rows] == ["valid"]
    for start in ("0,forged,", '0,"for" ged,', "forged,", "0,,", "0;forged;"):
        for signature in (good, base64.b64encode(bytes.fromhex(good)).decode()):
            forged = f"Releases\n{start}{signature}\n{table}"
            assert "line 2 is above the header" in cli.error(words, stdin=forged.encode())
    words = f"sign --key {server.key} --batch -"
    for text in [
        b"0,a\nid,message\n1,b\n",
        b",a\nid,message\n1,b\n",
        b"a\nmessage\nb\n",
        b"a,\nmessage,id\nb,1\n",
        b'0,"a\nb"\nid,message\n1,b\n',
    ]:
        assert "line 1 is above the header" in cli.error(words, stdin=text)


def test_joined_files_do_not_get_their_headers_signed(signed):
    for header in ["id,message", "ID,Message", '\ufeff"id","message"', "id,message,note"]:
        assert signed(f"id,message\n1,a\n{header}\n2,b\n", "ab") == ["a", "b"]
    assert signed("id,message\n1,message\n", ["message"]) == ["message"]
    assert signed("id,message\nID,a\ndigest,b\n", "ab") == ["a", "b"]

    rows = signed("id,message\n1,a\nmessage,id\nb,2\nid,message\n3,c\n", "ac", status=2)
    assert rows[::3] == ["a", "c"] and "other columns" in rows[1] and "line 3" in rows[2]
    rows = signed("name,message\nx,a\nmessage,name\nb,y\n", "a", status=2)
    assert rows[0] == "a" and "other columns" in rows[1] and "line 3" in rows[2]
    for header in ("message,note", "id,body"):
        rows = signed(f"id,message\n1,a\n{header}\nb,x\n", "a", status=2)
        assert rows[0] == "a" and "another header" in rows[1] and "line 3" in rows[2]
    rows = signed("message\na\nmessage\nb\n", "ab", status=2)
    assert rows[::2] == ["a", "b"] and "a row or another header" in rows[1]


def test_under_one_column_a_quoted_blank_is_a_row(signed):
    rows = signed('message\n" "\n\n""\n', " ", status=2)
    assert len(rows) == 2 and rows[0] == " " and "message" in rows[1]


def test_an_empty_value_does_not_take_the_next_word(cli, server):
    cli.write("m", "m")
    assert "it is empty" in cli.error(f"sign --key {server.key} --output= m")
    assert cli.read("m") == b"m"
    cli("key create sm --curve SM2")
    cli("sign --key sm --sm2-id= m -o sig")
    cli("verify --key sm -s sig m --sm2-id", "")


def test_only_a_spaced_header_takes_spaces_off(signed):
    assert signed('"name, first",message\nx, a\n', [" a"]) == [" a"]
    assert signed("id, message\nx, a\n", ["a"]) == ["a"]


@pytest.mark.parametrize("value", ["2.50", "12", "true", '{"a": 1}', "[1]"])
def test_a_message_in_json_must_be_a_string(signed, value):
    assert signed(f'{{"id": 2.5, "message": {value}}}', [], 2) == ["message must be a JSON string"]


def test_digests_as_tools_print_them(cli, server):
    cli.write("name", "m")
    words = f"sign --key {server.key} --digest"
    for tool in ["sha256sum", "sha256sum --binary", "sha256sum --tag", "openssl dgst -sha256"]:
        line = subprocess.check_output([*tool.split(), "name"], cwd=cli.folder, text=True)
        assert verifies(KEY.spki, cli(words, line).raw, b"m")
        assert "--digest" in cli.error(words, line * 2)
    # With its name, this once passed for the base64 of 32 bytes.
    assert "20 bytes" in cli.error(words, hashlib.sha1(b"m").hexdigest() + "  app")
    assert "a file's name" in cli.error(words, hashlib.sha256(b"m").hexdigest() + "  cafe")


def test_signatures_as_databases_print_them(cli, server):
    good = KEY.sign(b"m")
    forms = [good.hex("-").upper(), "\\x" + good.hex(), f"X'{good.hex()}'", good.hex()[:-1] + "O"]
    lines = "".join(json.dumps({"message": "m", "signature": form}) + "\n" for form in forms)
    rows = cli(f"verify --key {server.key} --batch - --json", stdin=lines.encode(), status=2).rows
    assert [row["verdict"] for row in rows] == ["valid", "valid", "valid", "error"]


def test_a_signature_in_utf_16_needs_its_mark(cli, server):
    cli.write("s", KEY.sign(b"m").hex().encode("utf-16-le"))
    assert "byte-order mark" in cli.error(f"verify --key {server.key} -s s", stdin=b"m")


def test_output_through_a_link_is_whole_or_not_at_all(cli, server):
    cli.write("m", "m")
    cli.write("old", "as it was")
    for link, target in [("link", "old"), ("dangling", "new"), ("loop", "loop")]:
        (cli.folder / link).symlink_to(target)
    cli.error("sign --key missing m -o link")
    cli("path simulate --local-as 1 m -o link --keys-output keys", status=2)
    assert cli.read("old") == b"as it was"
    for link, target in [("link", "old"), ("dangling", "new")]:
        cli(f"sign --key {server.key} m -o {link}")
        assert (cli.folder / link).is_symlink() and verifies(KEY.spki, cli.read(target), b"m")
    assert "symbolic links" in cli.error(f"sign --key {server.key} m -o loop")

    with (cli.folder / "redirected").open("w+b") as out:
        command = [PATHSEAL, "sign", "--key", server.key, "m", "-o", "/dev/stdout"]
        subprocess.run(command, cwd=cli.folder, env=cli.env, stdout=out, check=True)
        assert verifies(KEY.spki, out.read(), b"m")
