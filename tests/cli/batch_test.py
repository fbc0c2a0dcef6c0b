"""`sign --batch` and `verify --batch`."""

import base64
import csv
import gzip
import hashlib
import io
import json
import signal
from datetime import datetime

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric.utils import decode_dss_signature
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from tests.cli.command import Cli, as_saved
from tests.e2e.harness import PATIENCE, serve, wait_for
from tests.e2e.oracle import Key, N, verifies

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


def url(data):
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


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
        {"digest": hashlib.sha512().hexdigest(), "signature": ours, "hash": "SHA-512"},
        {"message": "", "signature": ours, "hash": "sha512", "public_key": PEM, "key": None},
        {"message": "", "signature": ours},
        jwt,
    ]
    result = cli(f"{VERIFY} -p key.pem", stdin=to_lines(rows), status=1)
    verdicts = [row["verdict"] for row in result.rows]
    assert verdicts == ["valid"] * 6 + ["invalid", "malformed_signature"]
    assert result.err == "8 rows: 6 valid, 2 not valid, 0 errors\n"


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
        {"id": i, "message": f"m{i}", "key": ["", names[1], "absent"][i % 3]}
        | ({"hash": "md5"} if 1000 < i < 3100 else {"hash": "sha384"} if i % 2 else {})
        for i in range(4000)
    ]
    answers = cli(f"sign -k {names[0]} --json --batch -", stdin=to_lines(rows), status=2).rows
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
