"""The Python package against a real server, with OpenSSL as the judge."""

import datetime
import hashlib
import itertools
import re
import tomllib
from base64 import b64encode
from pathlib import Path

import pathseal
import pytest
from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.e2e.callers import tls_server, tls_variables
from tests.e2e.harness import free_address, serve, short_folder, wait_for
from tests.e2e.oracle import Key, SignedPath, verifies, write_router_keys
from tests.e2e.pki import grant

KEY, PEER, OWN = Key(), Key(64496), Key(64497)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    trusted = write_router_keys(tmp_path_factory.mktemp("keys") / "keys", [PEER])
    with serve("--router-keys", trusted) as running:
        yield running


@pytest.fixture(scope="module")
def client(server):
    with pathseal.Client(server.target, batch_size=7, window=3) as client:
        client.import_key("key", KEY.pem)
        yield client


def outcomes(results):
    """Results and exceptions alike."""
    while True:
        try:
            yield next(results)
        except StopIteration:
            return
        except Exception as error:
            yield error


def test_the_manuals_examples_run(monkeypatch, tmp_path):
    blocks = re.findall(r"```python\n(.*?)```", Path("docs/python.md").read_text(), re.DOTALL)
    blocks.pop()  # dask_test.py runs that one.
    assert len(blocks) >= 4
    trusted = write_router_keys(tmp_path / "keys", [PEER])
    with short_folder() as folder, serve("--router-keys", trusted, state_dir=folder / "pathseal"):
        monkeypatch.setenv("XDG_STATE_HOME", str(folder))
        monkeypatch.delenv("PATHSEAL_SERVER", raising=False)
        names = {"updates": [SignedPath().extended(PEER, 64497).update()]}
        exec("\n".join(blocks), names)
        names["client"].close()


def test_it_has_the_servers_version(client):
    project = tomllib.loads(Path("client/python/pyproject.toml").read_text())["project"]
    info = client.server_info()
    assert (info.version, info.curves["P-256"]) == (project["version"], 128)


def test_keys(client):
    key = client.create_key("edge", asn=64500)
    assert (key.curve, key.purpose, key.asn) == ("P-256", "bgpsec", 64500)
    assert key == client.get_key("edge") and key in client.list_keys()
    assert x509.load_der_x509_csr(client.create_csr("edge", 1)).is_signature_valid
    client.delete_key("edge", key.ski)
    assert key not in client.list_keys()


def test_exceptions_name_the_cause(client):
    away = pathseal.Client(free_address(), timeout=0.5)
    for kind, cause, call in [
        (pathseal.NotFoundError, '"absent"', lambda: client.sign("absent", b"")),
        (pathseal.NotFoundError, '"absent"', lambda: next(client.sign_many("absent", [b""]))),
        (pathseal.AlreadyExistsError, '"key"', lambda: client.create_key("key")),
        (pathseal.InvalidArgumentError, "P-255", lambda: client.create_key("a", "P-255")),
        (pathseal.InvalidArgumentError, "choose from", lambda: client.create_key("a", purpose="x")),
        (pathseal.FailedPreconditionError, "purpose", lambda: client.ecdh("key", KEY.spki)),
        (pathseal.ResourceExhaustedError, "larger", lambda: client.sign("key", bytes(33 << 20))),
        (TypeError, "not str", lambda: client.sign("key", "text")),
        (pathseal.UnavailableError, "127.0.0.1", away.server_info),
    ]:
        with pytest.raises(kind, match=cause):
            call()


def test_single_calls(client):
    assert verifies(KEY.spki, client.sign("key", b"m"), b"m")
    digest = pathseal.Digest(hashlib.sha384(b"m").digest())
    signature = client.sign("key", digest, pathseal.SignOptions(hash="sha384"))
    assert verifies(KEY.spki, signature, b"m", hashes.SHA384())
    for key in ("key", KEY.spki, KEY.public, pathseal.Point(KEY.point, "P-256")):
        assert client.verify(key, b"m", KEY.sign(b"m")) is True
        assert client.verify(key, b"n", KEY.sign(b"m")) is False
    agreement = client.ecdh(None, KEY.public)
    assert agreement.shared_secret == KEY.agree(agreement.ephemeral_public_key)
    assert "shared_secret" not in repr(agreement)


def test_an_endless_input_is_read_as_needed(client):
    numbers = itertools.count()
    signatures = client.sign_many("key", (b"%d" % number for number in numbers))
    for number, signature in enumerate(itertools.islice(signatures, 100)):
        assert verifies(KEY.spki, signature, b"%d" % number)
    assert next(numbers) <= 100 + 7 * 3
    assert list(client.sign_many("key", [])) == []


def test_long_items_make_small_batches(server):
    with pathseal.Client(server.target) as client:
        name = KEY.store(server)
        assert len(list(client.sign_many(name, itertools.repeat(bytes(1 << 20), 40)))) == 40


def test_a_bad_item_raises_in_its_place(client):
    keys = ["key", PEER.spki, "absent"]
    items = ((keys[i % 3], b"m", KEY.sign(b"m")) for i in range(30))
    found = list(outcomes(client.verify_many(items)))
    assert (found[0::3], found[1::3]) == ([True] * 10, [False] * 10)
    assert [(type(e), e.index) for e in found[2::3]] == [
        (pathseal.NotFoundError, index) for index in range(2, 30, 3)
    ]
    bad, good = outcomes(client.ecdh_many(None, [b"junk", KEY.spki]))
    assert isinstance(bad, pathseal.InvalidArgumentError)
    assert good.shared_secret == KEY.agree(good.ephemeral_public_key)


def test_verdicts_tell_malformed_from_invalid_and_report_a_bad_key_once(client, caplog):
    good, other_hash = KEY.sign(b"m"), pathseal.VerifyOptions(hash="sha384")
    items = [
        ("key", b"m", good),
        ("key", b"m", KEY.sign(b"m", hashes.SHA384()), other_hash),
        ("key", b"m", good, other_hash),
        ("key", b"m", good, pathseal.VerifyOptions(encoding="p1363")),
        *[(key, b"m", good) for key in (b"junk", KEY.pem)] * 1500,
    ]
    found = list(client.verify_many(items, verdicts=True))
    assert [each.state for each in found] == ["valid"] * 2 + ["invalid", "malformed"] + [
        "error"
    ] * 3000
    assert [bool(each) for each in found[1:5]] == [True, False, False, False]
    assert "it is DER" in found[3].detail
    assert all("not a key" in each.detail for each in found[4::2])
    assert all("private" in each.detail for each in found[5::2])
    assert len(caplog.records) == 2
    assert list(client.verify_many(items[:4])) == [True, True, False, False]


def test_an_input_that_raises_loses_no_earlier_item(client):
    *signatures, error = outcomes(client.sign_many("key", [b"m"] * 10 + ["text", b"m"]))
    assert len(signatures) == 10 and isinstance(error, TypeError)


def test_paths(client):
    good, bad = SignedPath().extended(PEER, 64497), SignedPath().extended(PEER, 1)
    in_parts = pathseal.Route(
        afi=1, nlri=bad.nlri, bgpsec_path=bad.value(), session=pathseal.Session(1, 64496)
    )
    routes = [good.update(), bad.update(), in_parts, pathseal.Route(update=b"x", afi=1)]
    *results, error = outcomes(client.validate_paths(routes, pathseal.Session(64497, 64496)))
    assert [bool(result) for result in results] == [True, False, True]
    assert (results[1].fault, results[1].failing_as) == ("bad_signature", 64496)
    assert isinstance(error, pathseal.InvalidArgumentError)

    client.import_key("own", OWN.pem, asn=OWN.asn)
    targets = [64498, pathseal.Target(64499, pcount=2)]
    error, paths = outcomes(client.sign_paths("own", [b"junk", good.update()], targets))
    assert isinstance(error, pathseal.InvalidArgumentError)
    assert good.is_extended_by(paths[0], OWN, 64498)
    assert good.is_extended_by(paths[1], OWN, 64499, pcount=2)

    assert list(client.router_keys()) == [pathseal.RouterKey(PEER.asn, PEER.ski, PEER.spki)]
    assert next(client.watch_router_keys()).key_set_id == results[0].key_set_id


@pytest.mark.parametrize(
    ("curve", "algorithm"), [("P-256", hashes.SHA256()), ("P-384", hashes.SHA3_384())]
)
def test_x509_builders_sign_with_a_stored_key(client, curve, algorithm):
    key = client.private_key(client.create_key(curve.lower(), curve).name)
    name, now = x509.Name.from_rfc4514_string("CN=Test"), datetime.datetime.now()
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now, now)
    certificate = builder.sign(key, algorithm)
    key.public_key().verify(
        certificate.signature, certificate.tbs_certificate_bytes, ec.ECDSA(algorithm)
    )
    assert x509.CertificateSigningRequestBuilder(name).sign(key, algorithm).is_signature_valid
    revocations = x509.CertificateRevocationListBuilder(name, now, now).sign(key, algorithm)
    assert revocations.is_signature_valid(key.public_key())
    with pytest.raises(UnsupportedAlgorithm, match="never leaves"):
        key.private_numbers()


def test_a_stored_key_acts_as_cryptographys_own(client):
    ecdsa = ec.ECDSA(hashes.SHA256(), deterministic_signing=True)
    assert client.private_key("key").sign(b"m", ecdsa) == KEY.private.sign(b"m", ecdsa)
    client.import_key("exchange", KEY.pem, purpose="ecdh")
    assert client.private_key("exchange").exchange(ec.ECDH(), PEER.public) == KEY.agree(PEER.spki)


def test_handles_and_jobs_stay_with_their_key(client, server):
    purposes = {"signer": {}, "agreer": {"purpose": "ecdh"}, "router": {"asn": 1}}
    old = [client.create_key(name, **purpose) for name, purpose in purposes.items()]
    signer, agreer = client.private_key("signer"), client.private_key("agreer")
    route = pathseal.Route(afi=1, nlri=b"\0", originate=True)
    taken, before = [], server.metric("pathseal_batch_items_sum")

    def endless(item):
        while True:
            taken.append(item)
            yield item

    jobs = [
        client.sign_many("signer", endless(b"m")),
        client.ecdh_many("agreer", endless(KEY.spki)),
        client.sign_paths("router", endless(route), [2]),
    ]
    for job in jobs:
        assert next(job)
    # The batches in flight must not meet the gap between the two keys.
    wait_for(
        lambda: server.metric("pathseal_batch_items_sum") >= before + len(taken), "the batches"
    )
    for key in old:
        client.delete_key(key.name, key.ski)
        client.create_key(key.name, **purposes[key.name])
    for call in (
        lambda: signer.sign(b"m", ec.ECDSA(hashes.SHA256())),
        lambda: agreer.exchange(ec.ECDH(), KEY.public),
        lambda: client.sign(old[0], b"m"),
        lambda: client.private_key(old[0]).sign(b"m", ec.ECDSA(hashes.SHA256())),
        lambda: client.create_csr(old[2], 1),
        *(lambda job=job: list(itertools.islice(job, 100)) for job in jobs),
    ):
        with pytest.raises(pathseal.FailedPreconditionError, match="another key"):
            call()
    assert client.sign("signer", b"m")


def test_tls_comes_from_the_environment(tmp_path, monkeypatch):
    with tls_server(tmp_path, grant("r1.example", "import sign", "k")) as server:
        for variable, value in (
            tls_variables(tmp_path) | {"PATHSEAL_SERVER": server.address}
        ).items():
            monkeypatch.setenv(variable, value)
        with pathseal.Client() as client:
            assert verifies(KEY.spki, client.sign(client.import_key("k", KEY.pem), b"m"), b"m")
        monkeypatch.delenv("PATHSEAL_SERVER_CA")
        with pytest.raises(pathseal.InvalidArgumentError, match="PATHSEAL_SERVER_CA"):
            pathseal.Client()
        with pathseal.Client(server.target) as local:
            assert local.get_key("k")


def test_a_private_key_is_not_sent_where_it_does_not_belong():
    address = free_address()
    with serve("--listen", address) as server, pathseal.Client(address) as client:
        with pytest.raises(pathseal.PermissionDeniedError, match="without TLS"):
            client.import_key("k", KEY.pem)
        for key in (
            KEY.pem,
            KEY.pem.decode(),
            KEY.pem.decode().encode("utf-16"),
            KEY.pkcs8,
            pathseal.Point(KEY.pkcs8, "P-256"),
            KEY.pkcs8.hex(),
            b"KEY=" + b64encode(KEY.pkcs8),
            b64encode(KEY.pem),
            b"\xa3\1\2\x20\1#X " + KEY.scalar,
            rb'"{\"D\": \"AA\"}"',
            KEY.private.private_bytes(
                serialization.Encoding.DER,
                serialization.PrivateFormat.PKCS8,
                serialization.BestAvailableEncryption(b"password"),
            ),
        ):
            with pytest.raises(pathseal.InvalidArgumentError, match="private key"):
                client.verify(key, b"m", b"")
        assert server.metric("pathseal_requests_total") == 0


def test_none_is_no_signature_or_digest(client):
    for call in [
        lambda: client.verify(KEY.spki, b"m", None),
        lambda: list(client.verify_many([(KEY.spki, b"m", None)])),
        lambda: client.verify(KEY.spki, pathseal.Digest(None), b""),
    ]:
        with pytest.raises(TypeError, match="not NoneType"):
            call()
