"""Long jobs: their inputs, their summaries, and going on after an interruption."""

import bz2
import csv
import gzip
import io
import json
import lzma
import os
import signal
import subprocess
import tarfile
import threading
from contextlib import suppress

import pytest
from cryptography.hazmat.primitives import hashes

from tests.cli.command import Cli, as_saved
from tests.cli.routes import LOCAL, record
from tests.e2e.harness import PATIENCE, program, serve, short_folder, wait_for
from tests.e2e.oracle import Key, SignedPath, write_router_keys

KEY, PEER = Key(), Key(64497)
GOOD = KEY.sign(b"m").hex()
VERIFY = "verify -p key.der"
HEADER = b"id,message,signature\n"
ROUTES = [record(SignedPath().extended(PEER, target).update()) for target in (LOCAL, 1)]


def rows_of(count):
    """Every seventh is not valid, and every hundredth is bad."""
    return [
        f"{i},{'mx'[i % 7 == 3]},{GOOD if i % 100 != 99 else '?'}\n".encode() for i in range(count)
    ]


@pytest.fixture(scope="module")
def server():
    with (
        short_folder() as folder,
        serve("--router-keys", write_router_keys(folder / "keys", [PEER])) as running,
    ):
        running.key = KEY.store(running)
        yield running


@pytest.fixture
def cli(server, tmp_path):
    cli = Cli(tmp_path, server.target)
    cli.write("key.der", KEY.spki)
    return cli


def job_of(kind, server):
    """Its words, its items, and its exit status."""
    return {
        "verify": (f"{VERIFY} --summary --json --batch", [HEADER, *rows_of(3000)], 2),
        "failures": (f"{VERIFY} --failures --batch", [HEADER, *rows_of(3000)], 2),
        "sign": (f"sign -k {server.key} --nonce deterministic --batch", [HEADER, *rows_of(300)], 0),
        "paths": ("path validate --summary", ROUTES * 1500 + [b"damage" * 9], 2),
    }[kind]


def interrupt(cli, words, items, how=signal.SIGKILL):
    """Ends a job once it has kept something of these, which come through the FIFO `in`."""
    os.mkfifo(cli.folder / "in")
    process = cli.start(words)
    with (cli.folder / "in").open("wb") as pipe:
        pipe.write(b"".join(items))
        pipe.flush()
        wait_for((cli.folder / ".out.resume").exists, "a checkpoint")
        assert "another job is writing" in cli.error(words.replace(" in ", " key.der "))
        process.send_signal(how)
        assert process.wait(PATIENCE) == -how
    assert not (cli.folder / "out").exists()


def through_fifo(cli, words, items, status):
    def feed():
        with suppress(BrokenPipeError):
            (cli.folder / "in").write_bytes(b"".join(items))

    threading.Thread(target=feed, daemon=True).start()
    return cli(words, status=status)


@pytest.mark.parametrize("kind", ["verify", "failures", "sign", "paths"])
def test_a_killed_job_resumes_to_what_an_unbroken_one_gives(cli, server, kind):
    words, items, status = job_of(kind, server)
    words += " in -o out"
    interrupt(cli, words, items[: len(items) // 2])
    with (cli.folder / ".out.part").open("ab") as draft:
        draft.write(b"half a r")
    before = server.metric("pathseal_operations_total")
    resumed = through_fifo(cli, f"{words} --resume", items, status)
    rows, middle = cli.read("out"), server.metric("pathseal_operations_total")
    assert sorted(path.name for path in cli.folder.iterdir()) == ["in", "key.der", "out"]
    unbroken = through_fifo(cli, words, items, status)
    assert (rows, resumed.out) == (cli.read("out"), unbroken.out)
    assert middle - before < server.metric("pathseal_operations_total") - middle


def test_it_refuses_to_resume_once_a_version_is_retired(cli):
    cli("key import turns -", stdin=KEY.pem)
    words = "verify -k turns --batch in -o out --resume"
    interrupt(cli, words, [HEADER, *rows_of(50)])
    cli("key rotate turns")
    cli(f"key retire turns --ski {KEY.ski.hex()}")
    assert "the key have changed" in cli.error(words)


def test_a_change_of_the_router_keys_is_told(tmp_path):
    words, keys = "path validate in -o out --resume", tmp_path / "keys.json"
    (tmp_path / "key.der").touch()
    with serve("--router-keys", write_router_keys(keys, [PEER])) as server:
        interrupt(Cli(tmp_path, server.target), words, ROUTES)
    with serve("--router-keys", write_router_keys(keys, [Key(1)])) as server:
        result = through_fifo(Cli(tmp_path, server.target), words, ROUTES * 2, status=1)
    assert "router keys have changed" in result.err


def test_it_refuses_to_resume_with_other_input_or_options(cli):
    words, items = f"{VERIFY} --batch first in -o out --resume", [HEADER, *rows_of(50)]
    first = cli.write("first", b"".join(items))
    interrupt(cli, words, items, signal.SIGINT)
    assert "options or the key have changed" in cli.error(f"{words} --failures")
    cli.write("key.der", Key().spki)
    assert "options or the key have changed" in cli.error(words)
    cli.write("key.der", KEY.spki)
    facts = first.stat()
    cli.write("first", b"".join(items).replace(b"49,m", b"49,x"))
    os.utime(first, ns=(facts.st_atime_ns, facts.st_mtime_ns))
    assert "input has changed" in cli.error(words)
    cli.write("first", b"".join(items))
    for other in (items[:1], [HEADER, *rows_of(50)[::-1]]):
        assert "input has changed" in through_fifo(cli, words, other, status=2).err
    assert not (cli.folder / "out").exists()
    through_fifo(cli, words, items, status=1)
    assert cli.read("out").count(b"\n") == 101
    assert "is the key too" in cli.error(f"{VERIFY} --batch first -o key.der")
    assert "regular file" in cli.error(f"{VERIFY} --batch first -o /dev/null --resume")


def test_a_job_that_fails_leaves_the_older_output(cli):
    cli.write("out", "older")
    cli.error(f"{VERIFY} --batch - -o out", stdin=b"a,b\n")
    assert cli.read("out") == b"older" and not (cli.folder / ".out.part").exists()
    (cli.folder / ".out.part").symlink_to("key.der")
    cli.error(f"{VERIFY} --batch - -o out", stdin=HEADER + rows_of(1)[0])
    assert cli.read("key.der") == KEY.spki


def test_the_summary_counts_by_result_cause_and_key(cli, server):
    other = Key()
    rows = [{"key": server.key, "message": "mx"[i < 2], "signature": GOOD} for i in range(5)]
    rows += [{"public_key": other.spki.hex(), "message": "m", "signature": "3000"}]
    rows += [{"key": "absent", "message": "m", "signature": GOOD}] * 4
    saved = "".join(json.dumps(row) + "\n" for row in rows).encode()
    summary = cli("verify --batch - --summary --json", stdin=saved, status=2).json
    assert summary["rows"] == 10
    assert summary["results"] == {"valid": 3, "invalid": 2, "malformed_signature": 1, "error": 4}
    assert [each["rows"] for each in summary["causes"]] == [4, 2, 1]
    assert "absent" in summary["causes"][0]["cause"]
    assert [(each["key"], each["results"]) for each in summary["keys"]] == [
        (server.key, {"valid": 3, "invalid": 2}),
        ("absent", {"error": 4}),
        (other.ski.hex(), {"malformed_signature": 1}),
    ]
    assert (
        f"5  {server.key}: 3 valid, 2 invalid"
        in cli("verify --batch - --summary", stdin=saved, status=2).out
    )
    failures = cli("verify --batch - --failures --json", stdin=saved, status=2).rows
    assert [row["line"] for row in failures] == [1, 2, 6, 7, 8, 9, 10]
    routes = cli("path validate --failures --json", stdin=b"".join(ROUTES), status=1)
    assert routes.json["state"] == "not_valid"


def zstd(data):
    return subprocess.check_output([program("zstd"), "-c"], input=data)


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress, zstd])
def test_every_compression_whole_padded_and_damaged(cli, pack):
    members = pack(HEADER + b"".join(rows_of(2))) + pack(rows_of(1)[0] * 5000)
    for saved in (members, members + bytes(512)):
        assert "5,002 valid" in cli(f"{VERIFY} --batch - --failures", stdin=saved).err
    assert "cut short" in cli(f"{VERIFY} --batch - --failures", stdin=members[:-3], status=2).out
    assert (
        "damaged"
        in cli(f"{VERIFY} --batch - --failures", stdin=members + b"junk" * 9, status=2).out
    )
    assert cli("path validate --json", stdin=pack(ROUTES[0])).json["state"] == "valid"


def test_a_folder_is_one_job_and_a_bad_file_costs_only_itself(cli):
    good = HEADER + rows_of(1)[0]
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w:gz") as tar:
        tar.addfile(tarfile.TarInfo("x"))
    files = {
        "a.csv": good,
        "b/c.jsonl.xz": lzma.compress(json.dumps({"message": "m", "signature": GOOD}).encode()),
        "d.parquet": b"PAR1\x15\4" + bytes(99),
        "e.tgz": archive.getvalue(),
        "f.csv": b"",
        "g.csv": good,
    }
    for name, content in (files | {"_SUCCESS": b"", ".hidden/x": b"?"}).items():
        cli.write(f"rows/{name}", content)
    cli(f"{VERIFY} --batch rows -o rows.jsonl", status=2)
    rows = [json.loads(line) for line in cli.read("rows.jsonl").splitlines()]
    assert [row["file"] for row in rows] == [f"rows/{name}" for name in files]
    assert [row["verdict"] for row in rows] == ["valid"] * 2 + ["error"] * 3 + ["valid"]
    for row, cause in zip(
        rows[2:5], ["Parquet; check it with Dask", "archive", "empty"], strict=True
    ):
        assert cause in row["detail"]
    assert "is an input too" in cli.error(f"{VERIFY} --batch rows -o rows/a.csv")


def test_columns_are_named_and_carried(cli):
    words = (
        f"{VERIFY} --batch - --column message=body --column signature=Sig-Hex --carry amount,note"
    )
    text = f'Body,sig hex,message,Amount,note\nm,{GOOD},other,19.90,"a,b"\n'
    for how, saved in as_saved(text).items():
        (row,) = csv.DictReader(cli(f"{words} --csv", stdin=saved).out.splitlines())
        assert (row["verdict"], row["amount"], row["note"]) == ("valid", "19.90", "a,b"), how
    line = {"id": 2**100, "body": "m", "sig_hex": GOOD, "amount": -(2**70), "note": {"a": [1, 2]}}
    row = cli(f"{words} --json", stdin=json.dumps(line).encode()).json
    assert (row["id"], row["amount"], row["note"]) == (str(2**100), line["amount"], line["note"])
    for more, cause in [
        ("--carry absent", 'no column "absent"'),
        ("--carry verdict", "already"),
        ("--column text=body", "OURS=THEIRS"),
        ("--column digest=body", "second time"),
    ]:
        assert cause in cli.error(f"{words} {more}", stdin=text.encode())


def test_a_carried_amount_stays_a_number(cli):
    rows = "message,signature,amount\n" + "".join(f"m,{GOOD},{n}\n" for n in ("-5.20", "-1+1"))
    out = cli(f"{VERIFY} --batch - --carry amount --csv", stdin=rows.encode()).out
    assert [line.split(",")[-1] for line in out.splitlines()[1:]] == ["-5.20", "'-1+1"]


def test_a_folder_of_files_with_detached_signatures(cli):
    large = os.urandom(200_000)
    files = {
        "a": large,
        "a.sig": KEY.sign(large),
        "b/c": b"",
        "b/c.sig": KEY.sign(b"").hex(),
        "changed": b"new",
        "changed.sig": KEY.sign(b"old"),
        "gone.sig": KEY.sign(b""),
        "other hash": large,
        "other hash.sig": KEY.sign(large, hashes.SHA512()),
        "unsigned": b"",
    }
    for name, content in files.items():
        cli.write(f"dist/{name}", content)
    rows = cli(f"{VERIFY} --detached dist --json", status=2).rows
    assert [(row["file"][5:], row["verdict"]) for row in rows] == [
        ("a", "valid"),
        ("b/c", "valid"),
        ("changed", "invalid"),
        ("gone.sig", "error"),
        ("other hash", "invalid"),
        ("unsigned", "error"),
    ]
    assert "--hash sha512" in rows[4]["detail"] and "no signature" in rows[5]["detail"]
    assert "2 valid" in cli(f"{VERIFY} --detached dist/a dist/b").err
    assert "must lie outside" in cli.error(f"{VERIFY} --detached dist -o dist/b/report.csv")
    assert "not compressed" in cli.error(f"{VERIFY} --detached dist -o report.csv.gz")


@pytest.mark.parametrize("kind", ["csv", "json", "gzip", "mrt", "hex", "sign"])
def test_a_row_comes_while_the_pipe_stays_open(cli, server, kind):
    row = f'"a\nb",m,{GOOD}\r\n'.encode()
    words, start, item = {
        "csv": (f"{VERIFY} --batch -", HEADER, row),
        "json": (
            f"{VERIFY} --batch -",
            b"",
            json.dumps({"message": "m", "signature": GOOD}).encode() + b"\n",
        ),
        "gzip": (f"{VERIFY} --batch -", gzip.compress(HEADER), gzip.compress(row)),
        "mrt": ("path validate", b"", ROUTES[0]),
        "hex": (f"path validate --local-as {LOCAL}", b"", ROUTES[0][32:].hex().encode() + b"\n"),
        "sign": (f"sign -k {server.key} --batch -", b"message\n", b"m\n"),
    }[kind]
    process = cli.start(f"{words} --json")
    process.stdin.write(start)
    for _ in range(3):
        for part in (item[:4], item[4:]):
            process.stdin.write(part)
            process.stdin.flush()
        assert json.loads(process.stdout.readline())
    process.stdin.close()
    assert process.wait(PATIENCE) == 0


def test_off_a_terminal_progress_is_a_line(cli):
    process = cli.start(f"{VERIFY} --batch - --summary")
    done = threading.Event()

    def trickle():
        with process.stdin:
            process.stdin.write(HEADER)
            while not done.wait(0.2):
                process.stdin.write(rows_of(1)[0])
                process.stdin.flush()

    threading.Thread(target=trickle).start()
    line = process.stderr.readline()
    done.set()
    assert line.startswith(b"pathseal: Verifying: ") and line.endswith(b" rows\n")
    assert process.wait(PATIENCE) == 0


def test_numbers_keep_their_digits_and_broken_json_is_an_error(cli):
    good = ["25000000000000000000", str(2**100), "-1.10", "[1e2,true]"]
    bad = ["01", "tru", "[1,]", '{"a" 1}', "1} x", '1}{"id":2', "[" * 200 + "]" * 200]
    rows = "".join(f'{{"message": "m", "id": {each} }}\n' for each in good + bad)
    cli("key create numbers")
    lines = cli(
        "sign --key numbers --batch - --json", stdin=rows.encode(), status=2
    ).out.splitlines()
    for value, line in zip(good + bad, lines, strict=True):
        assert (value if value in good else "not a whole JSON object") in line
        assert ('"error":null' in line) == (value in good)
