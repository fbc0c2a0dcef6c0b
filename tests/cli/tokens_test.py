"""`verify --jwt`."""

import json

import pytest

from tests.cli.command import Cli, as_saved
from tests.cli.jose import ALGORITHMS, Issuer, url
from tests.e2e.harness import serve

ISSUERS = [Issuer(alg, f"key-{alg}") for alg in ALGORITHMS]
FIRST = ISSUERS[0]
RSA = {"kty": "RSA", "kid": "rsa", "n": "AQAB", "e": "AQAB"}


@pytest.fixture(scope="module")
def server():
    with serve() as running:
        yield running


@pytest.fixture
def check(server, tmp_path):
    cli = Cli(tmp_path, server.target)

    def check(tokens, keys, status=0):
        cli.write("keys", keys if isinstance(keys, bytes) else json.dumps({"keys": keys}))
        saved = tokens if isinstance(tokens, bytes) else "\n".join(tokens).encode()
        result = cli("verify --jwt - -p keys --json", stdin=saved, status=status)
        assert "claims" in result.err
        return result.rows

    return check


def test_each_algorithm_as_people_save_it(check):
    keys, tokens = [RSA, *(each.jwk for each in ISSUERS)], [each.token() for each in ISSUERS]
    tokens += [f"Authorization: bearer {tokens[0]} ", f'"{tokens[0]}"', tokens[0] + "=="]
    expected = [(each.header["kid"], "valid") for each in ISSUERS + [FIRST] * 3]
    sets = as_saved(json.dumps({"keys": keys}, indent=1))
    for how, saved in as_saved("\n".join(tokens) + "\n").items():
        assert [(row["kid"], row["verdict"]) for row in check(saved, sets[how])] == expected, how


def test_what_is_never_valid(check):
    stranger, sealed, bound = Issuer(kid="key-ES256"), Issuer(kid="enc"), Issuer(kid="bound")
    keys = [
        RSA,
        sealed.jwk | {"use": "enc"},
        bound.jwk | {"alg": "ECDH-ES"},
        *(each.jwk for each in ISSUERS),
    ]
    header, payload, signature = FIRST.token().split(".")
    causes = {
        FIRST.token(alg="none"): '"none"',
        FIRST.token(alg="none").rpartition(".")[0] + ".": '"none"',
        FIRST.token(alg="es256"): '"es256"',
        FIRST.token(alg="HS256"): '"HS256"',
        FIRST.token(alg=None): "its alg",
        FIRST.token(alg="ES256K"): "needs a key on secp256k1",
        FIRST.token(crit=["exp"]): "crit",
        FIRST.token(crit=[]): "crit",
        FIRST.token(b64=False): "b64",
        FIRST.token(kid="absent"): 'no key has its kid "absent"',
        FIRST.token(kid="rsa"): "RSA",
        sealed.token(): "not for signatures",
        bound.token(): "ECDH-ES",
        stranger.token(jwk=stranger.jwk): "does not match",
        f"{header}.{url(b'{}')}.{signature}": "does not match",
    }
    for row, cause in zip(check(list(causes), keys, status=1), causes.values(), strict=True):
        assert row["verdict"] == "invalid" and cause in row["detail"]

    respelt = signature[:-1] + chr(ord(signature[-1]) + 1)
    errors = {
        "a.b": "three parts",
        "a.b.c.d.e": "JWE",
        f"{header}.{payload}.{respelt}": "not base64url",
        f"?.{payload}.{signature}": "header is not base64url",
        FIRST.token("[]"): "JSON object",
        FIRST.token('{"alg": "none", "alg": "ES256"}'): "twice",
    }
    *rows, last = check([*errors, FIRST.token()], keys, status=2)
    for row, cause in zip(rows, errors.values(), strict=True):
        assert row["verdict"] == "error" and cause in row["detail"]
    assert last["verdict"] == "valid"


def test_without_a_kid_the_key_must_be_clear(check):
    lone = Issuer()
    check([lone.token(), lone.token(kid="any")], json.dumps(lone.jwk).encode())
    check([FIRST.token(kid=None)], [each.jwk for each in ISSUERS])
    assert "several keys" in check([lone.token()], [lone.jwk, FIRST.jwk], status=1)[0]["detail"]


def test_a_file_of_another_kind_costs_only_itself(server, tmp_path):
    cli = Cli(tmp_path, server.target)
    cli.write("key", json.dumps(FIRST.jwk))
    cli.write("all/a.zip", b"PK\3\4")
    cli.write("all/b", FIRST.token())
    rows = cli("verify --jwt all -p key --json", status=2).rows
    assert [row["verdict"] for row in rows] == ["error", "valid"] and "zip" in rows[0]["detail"]
