"""`sign --batch` and `verify --batch`."""

import csv
import gzip
import hashlib
import io
import json
import re
import signal
from datetime import datetime

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric.utils import decode_dss_signature
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from tests.cli.command import Cli, as_saved
from tests.cli.jose import url
from tests.e2e.harness import PATIENCE, serve, wait_for
from tests.e2e.oracle import Key, N, SignedPath, verifies

KEY = Key()
PEM = KEY.public.public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo).decode()
VERIFY = "verify --json --batch -"


@pytest.fixture(scope="module")
def server():
    with serve() as running:
        yield running


@pytest.fixture
def cli(server, tmp_path):
    cli = Cli(tmp_path, server.target)
    cli.write("key.pem", PEM)
    return cli


def to_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n", **dialect).writerows(rows)
    return text.getvalue()


def to_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def test_rows_bring_their_own_key_hash_and_encoding(cli, server):
    other = Key()
    jwk = {"kty": "EC", "crv": "P-256", "x": url(other.point[1:33]), "y": url(other.point[33:])}
    pair = b"".join(half.to_bytes(32) for half in decode_dss_signature(other.sign(b"head.body")))
    jwt = {"message": "head.body", "public_key": jwk, "signature": url(pair)}
    theirs, ours = other.sign(b"\0\xff").hex(), KEY.sign(b"", hashes.SHA512()).hex()
    rows = [
        jwt | {"encoding": "p1363"},
        {"message_hex": "00FF", "signature": theirs, "key": other.store(server)},
        {"message_base64": "AP8=", "signature": theirs, "public_key": url(other.spki)},
        {
            "message_hex": "00ff",
            "signature": theirs,
            "public_key": other.point.hex(),
            "curve": "P-256",
        },
        {
            "digest": hashlib.sha512().hexdigest(),
            "signature": ours,
            "hash": "SHA-512",
            "public_key": PEM,
        },
        {"message": "", "signature": ours, "hash": "sha512", "public_key": PEM, "key": None},
        {"message": "", "signature": ours, "public_key": PEM},
        jwt,
    ]
    result = cli(VERIFY, stdin=to_lines(rows), status=1)
    verdicts = [row["verdict"] for row in result.rows]
    assert verdicts == ["valid"] * 6 + ["invalid", "malformed_signature"]
    assert result.err == "8 rows: 6 valid, 2 not valid, 0 errors\n"


@pytest.mark.parametrize("flag", ["--key", "--public-key"])
def test_no_row_overrules_the_command_line(cli, server, flag):
    forger, name = Key(), KEY.store(server)
    jwk = {"kty": "EC", "crv": "P-256", "x": url(forger.point[1:33]), "y": url(forger.point[33:])}
    good = {"message": "m", "signature": KEY.sign(b"m").hex()}
    forged = {"message": "m", "signature": forger.sign(b"m").hex()}
    repeats = [
        {},
        {"public_key": PEM},
        {"public_key": KEY.point.hex()},
        {"hash": "SHA-256"},
        {"curve": "prime256v1"},
    ]
    repeats += [{"key": name}] * (flag == "--key")
    differing = [
        ("public_key", forged | {"public_key": url(forger.spki)}),
        ("public_key", forged | {"public_key": jwk}),
        ("key", forged | {"key": forger.store(server)}),
        ("hash", good | {"hash": "sha1", "signature": KEY.sign(b"m", hashes.SHA1()).hex()}),
        ("encoding", good | {"encoding": "p1363"}),
        ("sm2_id", good | {"sm2_id": "other"}),
        ("curve", good | {"curve": "secp256k1"}),
    ]
    rows = [good | each for each in repeats] + [row for _, row in differing]
    key = name if flag == "--key" else "key.pem"
    words = f"{VERIFY} {flag} {key} --hash sha256 --encoding der --sm2-id id"
    answers = cli(words, stdin=to_lines(rows), status=2).rows
    assert [row["verdict"] for row in answers] == ["valid"] * len(repeats) + ["error"] * len(
        differing
    )
    for (column, _), answer in zip(differing, answers[len(repeats) :], strict=True):
        assert f"row's {column} differs" in answer["detail"]


def test_the_curve_binds_stored_keys_too(cli, server):
    name = KEY.store(server)
    row = to_lines([{"key": name, "message": "m", "signature": KEY.sign(b"m").hex()}])
    assert cli(f"{VERIFY} --curve prime256v1", stdin=row).json["verdict"] == "valid"
    assert "--curve" in cli(f"{VERIFY} --curve P-384", stdin=row, status=2).json["detail"]
    assert "--curve" in cli.error(f"{VERIFY} --curve P-384 --key {name}", stdin=row)


def test_no_row_picks_another_key_or_hash_to_sign_with(cli, server):
    name, other = KEY.store(server), Key().store(server)
    rows = [{"message": "m"} | each for each in ({"key": name}, {"key": other}, {"hash": "sha384"})]
    sign = f"sign -k {name} --hash sha256 --json --batch -"
    same, *others = cli(sign, stdin=to_lines(rows), status=2).rows
    assert verifies(KEY.spki, bytes.fromhex(same["signature"]), b"m")
    assert [row["signature"] for row in others] == [None, None]
    assert "--key" in others[0]["error"] and "--hash" in others[1]["error"]


@pytest.mark.parametrize("kind", ["flag", "column", "paths"])
def test_a_job_never_goes_on_with_a_new_key_of_the_same_name(tmp_path, kind):
    origin = Key(64496)
    words, header, row = {
        "flag": ("sign -k k --batch - --csv", b"message\n", b"m" * 500),
        "column": ("sign --batch - --csv", b"key,message\n", b"k," + b"m" * 500),
        "paths": (
            "path sign -k k --to 2",
            b"",
            SignedPath().extended(origin, 1).update().hex().encode(),
        ),
    }[kind]
    with serve() as server, (tmp_path / "out").open("wb") as out:
        cli = Cli(tmp_path, server.target)
        create = "key create k --json" + " --as 1" * (kind == "paths")
        ski = cli(create).json["ski"]
        process = cli.start(words, stdout=out)
        process.stdin.write(header + (row + b"\n") * 8000)
        process.stdin.flush()
        wait_for(lambda: server.metric("pathseal_operations_total"), "the first signatures")
        cli(f"key delete k --ski {ski}")
        cli(create)
        before = server.metric("pathseal_operations_total", result="ok")
        _, err = process.communicate(row + b"\n", PATIENCE)
        assert process.returncode == 2
        assert server.metric("pathseal_operations_total", result="ok") == before
    assert re.search(b"another key|no key is named|deleted meanwhile", err + cli.read("out")[-200:])


def test_a_webauthn_assertion_and_a_certificate_check_in_one_job(cli):
    name = x509.Name.from_rfc4514_string("CN=CA")
    dates = datetime(2020, 1, 1), datetime(2040, 1, 1)
    issuer, leaf = (
        x509.CertificateBuilder(name, name, key.public, 1, *dates).sign(
            KEY.private, hashes.SHA384()
        )
        for key in (KEY, Key())
    )
    certificate = {
        "message_base64": url(leaf.tbs_certificate_bytes),
        "signature": url(leaf.signature),
        "hash": "sha384",
    }
    signed = bytes(37) + hashlib.sha256(b'{"type":"webauthn.get"}').digest()
    rows = [
        {
            "message_base64": url(signed),
            "signature": url(KEY.sign(signed)),
            "public_key": url(KEY.spki),
        },
        certificate | {"public_key": issuer.public_bytes(Encoding.PEM).decode()},
        certificate | {"public_key": url(leaf.public_bytes(Encoding.DER))},
    ]
    answers = cli(VERIFY, stdin=to_lines(rows), status=1).rows
    assert [row["verdict"] for row in answers] == ["valid", "valid", "invalid"]


def test_low_s_is_made_and_required_on_request(cli, server):
    sign = f"sign -k {KEY.store(server)} --json --batch -"
    for flag, expected in [("", {False, True}), ("--low-s", {True})]:
        made = [
            row["signature"] for row in cli(f"{sign} {flag}", stdin=b"message\n" + b"m\n" * 64).rows
        ]
        low = [decode_dss_signature(bytes.fromhex(each))[1] <= N // 2 for each in made]
        assert set(low) == expected
        rows = to_lines({"message": "m", "signature": each} for each in made)
        cli(f"{VERIFY} -p key.pem", stdin=rows)
        strict = cli(f"{VERIFY} -p key.pem --require-low-s", stdin=rows, status=int(not flag)).rows
        assert [row["verdict"] == "valid" for row in strict] == low


@pytest.mark.parametrize(("form", "sign"), [("base64", "+"), ("base64url", "-")])
def test_csv_keeps_a_signature_that_starts_like_a_formula(cli, server, form, sign):
    words = f"sign -k {KEY.store(server)} --encoding p1363 --form {form} --csv --batch -"
    rows = list(csv.DictReader(cli(words, stdin=b"message\n" + b"m\n" * 2000).out.splitlines()))
    assert any(row["signature"].startswith(sign) for row in rows)
    again = to_lines({"message": "m", "signature": row["signature"]} for row in rows)
    cli(f"{VERIFY} -p key.pem --encoding p1363", stdin=again)


def test_a_bad_row_gets_its_line_and_cause_and_the_rest_go_on(cli):
    good = {"message": "m", "signature": KEY.sign(b"m").hex(), "public_key": PEM}
    bad = {
        "JSON object": b'{"message": \n',
        "no signature": to_lines([good | {"signature": None}]),
        "more than one": to_lines([good | {"digest": "00"}]),
        "unknown hash": to_lines([good | {"hash": "md5"}]),
        "neither hex nor base64": to_lines([good | {"signature": "?"}]),
        "both key and public_key": to_lines([good | {"key": "k"}]),
        "no key or public_key": to_lines([good | {"public_key": None}]),
        "absent": to_lines([good | {"public_key": None, "key": "absent"}]),
        "RSA": to_lines([good | {"public_key": {"kty": "RSA"}}]),
        "32": to_lines([good | {"message": None, "digest": "00" * 31}]),
        "1 MiB": to_lines([good | {"message": "m" * (3 << 20)}]),
    }
    rows = cli(
        VERIFY, stdin=b"".join(row + to_lines([good]) for row in bad.values()), status=2
    ).rows
    assert [row["line"] for row in rows] == list(range(1, 2 * len(bad) + 1))
    assert [row["verdict"] for row in rows] == ["error", "valid"] * len(bad)
    for cause, row in zip(bad, rows[::2], strict=True):
        assert cause in row["detail"]


def test_csv_as_people_save_it(cli):
    messages = ["plain", 'a, "b"; c', " é \U0001f511 ", "007"]
    rows = [[f"r{i}", m, KEY.sign(m.encode()).hex(), PEM] for i, m in enumerate(messages)]
    header = ["id", "message", "signature", "public_key"]
    clean = to_csv([header, *rows])
    files = [
        *as_saved(clean).values(),
        gzip.compress(clean.encode()),
        "".join(
            ", ".join(to_csv([[cell]])[:-1] for cell in row) + "\n" for row in [header, *rows]
        ).encode(),
        ("sep=;\n" + to_csv([header, *rows], delimiter=";")).encode(),
        to_csv([header, *rows], delimiter="\t", quoting=csv.QUOTE_ALL).encode(),
        to_csv(
            [["Report, May"], [], [" ID", "Message ", "SIGNATURE", "Public Key", ""], *rows]
        ).encode(),
        to_csv([header, *rows[:2], [""] * 4, header, *rows[2:]]).encode(),
    ]
    for saved in files:
        answers = cli(VERIFY, stdin=saved).rows
        assert [(row["id"], row["verdict"]) for row in answers] == [(r[0], "valid") for r in rows]
    result = cli(VERIFY, stdin=clean.encode())
    assert [row["line"] for row in result.rows] == [2, 7, 12, 17]
    assert "line 12: the spaces around a message count" in result.err


def test_bad_csv(cli):
    good = f'"m",{KEY.sign(b"m").hex()},\n'.encode()
    bad = [b'"open,00\n', b"a,b,c,d\n", b"caf\xe9,00\n", b",00\n", b"Total: 4\n"]
    saved = b"message,signature,hsah\n" + b"".join(row + good for row in bad)
    result = cli(f"{VERIFY} -p key.pem", stdin=saved, status=2)
    assert [row["verdict"] for row in result.rows] == ["error", "valid"] * 5
    for cause, row in zip(
        ["quote", "4 cells", "UTF-8", "none of", "1 cell"], result.rows[::2], strict=True
    ):
        assert cause in row["detail"]
    assert 'ignoring the column "hsah"' in result.err

    for saved, cause in [
        (b"", "empty"),
        (b"message,signature\n", "no rows"),
        (b"a,b\n1,2\n", "names one of: message,"),
        (b"message,Message\n1,2\n", "twice"),
        (b'[\n{"message": "m"}\n]', "JSON array"),
    ]:
        assert cause in cli.error(VERIFY, stdin=saved)


def test_signs_in_order_across_keys_and_chunks(cli, server):
    keys = [Key(), Key()]
    names = [key.store(server) for key in keys]
    # Among them are whole chunks in which no row reaches the server.
    rows = [
        {"id": i, "message": f"m{i}", "key": [*names, "absent"][i % 3]}
        | ({"hash": "md5"} if 1000 < i < 3100 else {"hash": "sha384"} if i % 2 else {})
        for i in range(4000)
    ]
    answers = cli("sign --json --batch -", stdin=to_lines(rows), status=2).rows
    for i, (row, answer) in enumerate(zip(rows, answers, strict=True)):
        assert (answer["line"], answer["id"]) == (i + 1, str(i))
        if row.get("hash") == "md5" or i % 3 == 2:
            assert answer["signature"] is None
            assert ("md5" if row.get("hash") == "md5" else "absent") in answer["error"]
        else:
            signature = bytes.fromhex(answer["signature"])
            algorithm = hashes.SHA384() if i % 2 else hashes.SHA256()
            assert verifies(keys[i % 3].spki, signature, f"m{i}".encode(), algorithm)
    assert "absent" in cli.error("sign -k absent --batch -", stdin=to_lines(rows[:1]))


def test_a_file_of_nothing_but_bad_rows_gets_every_answer(cli):
    rows = cli(VERIFY, stdin=b"message\n" + b"m\n" * 3000, status=2).rows
    assert [row["line"] for row in rows] == list(range(2, 3002))


def test_output_is_safe_for_spreadsheets_and_terminals(cli, server):
    ids = ["=1+1", " @SUM(A1)", "-2", "a;=b", 'x,"y"', "\x1b[2J\n", "é"]
    sign = f"sign -k {KEY.store(server)} --batch -"
    saved = to_lines({"id": id, "message": "m"} for id in ids)
    text = cli(f"{sign} --csv", stdin=saved).out
    cells = [row["id"] for row in csv.DictReader(text.splitlines())]
    assert cells == ["'=1+1", "'@SUM(A1)", "'-2", "a;=b", 'x,"y"', r"\x1b[2J", "é"]
    assert '"a;=b"' in text
    assert "\x1b" not in cli(sign, stdin=saved).out
    assert [row["id"] for row in cli(f"{sign} --json", stdin=saved).rows] == [
        i.strip() for i in ids
    ]


def test_a_server_that_dies_is_an_error_and_not_a_verdict(tmp_path):
    with serve() as server:
        cli = Cli(tmp_path, server.target)
        with (tmp_path / "out").open("wb") as out:
            process = cli.start(f"sign -k {KEY.store(server)} --batch - --csv", stdout=out)
        rows = (b"m" * 500 + b"\n") * 5000
        process.stdin.write(b"message\n" + rows)
        process.stdin.flush()
        wait_for(lambda: server.metric("pathseal_operations_total"), "the first signatures")
        server.stop(signal.SIGKILL)
        _, err = process.communicate(rows, PATIENCE)
    assert process.returncode == 2 and b"lost the server" in err and b" signed" not in err
