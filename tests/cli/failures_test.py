"""`pathseal failures`, and the line with which a file names its session."""

import pytest
from pathseal.v1.bgpsec_pb2 import ValidatePathsRequest

from tests.cli.command import Cli, as_saved
from tests.e2e.harness import serve
from tests.e2e.oracle import Key, SignedPath, write_router_keys

PEER, WITHDRAWN = Key(64496), Key(64511)
GOOD = SignedPath().extended(PEER, 64500)
UNKNOWN = SignedPath().extended(WITHDRAWN, PEER.asn).extended(PEER, 64500)


@pytest.fixture
def server(tmp_path):
    with serve("--router-keys", write_router_keys(tmp_path / "keys", [PEER])) as server:
        server.cli = Cli(tmp_path, server.target)
        yield server


def validate(server, routes, **session):
    session = {"local_as": 64500, "peer_as": PEER.asn} | session
    server.bgpsec.ValidatePaths(ValidatePathsRequest(session=session, routes=routes))


def test_failed_routes_fail_again_as_they_did(server):
    cli = server.cli
    assert "no failed route" in cli("failures").err
    validate(server, [GOOD.route(), UNKNOWN.route()])
    validate(server, [{"update": GOOD.update(b"\0\0\0\7"), "add_path": True}], local_as=64501)
    validate(server, [{"update": GOOD.update()}], peer_as=64497)

    def verdicts(rows):
        return [(row["state"], row["fault"], row["failing_as"]) for row in rows]

    rows = cli("failures --json").rows
    assert verdicts(rows) == [
        ("malformed", None, None),
        ("not_valid", "bad_signature", 64496),
        ("not_valid", "key_not_found", 64511),
    ]
    assert {row["caller"] for row in rows} == {"socket"}
    again = cli("path validate --json", stdin=cli("failures").raw, status=1).rows
    assert verdicts(again) == verdicts(rows)
    explained = cli("path explain", stdin=cli("failures --as 64511").raw, status=1).out
    assert "64511" in explained and "key_not_found" in explained
    assert "bad_signature" not in explained


def test_a_flood_of_one_failure_hides_no_other(server):
    validate(server, [GOOD.route()], local_as=64501)
    for _ in range(20):
        validate(server, [UNKNOWN.route()] * 100)
    assert [row["failing_as"] for row in server.cli("failures --json").rows] == [64511] * 3 + [
        64496
    ]


def test_a_session_line_reads_as_saved_and_a_mistake_in_it_is_named(server):
    text = f"# session local_as=64500 peer_as=64496\n{GOOD.update().hex()}\n"
    for how, content in as_saved(text).items():
        assert server.cli("path validate --json", stdin=content).json["state"] == "valid", how
    for word in ("peer=1", "peer_as=x", "add_path=2"):
        broken = text.replace("peer_as=64496", word).encode()
        assert word in server.cli("path validate --local-as 64500", stdin=broken, status=2).err


def test_a_file_cannot_overrule_the_options(server):
    text = f"# session local_as=64500 peer_as=64496\n{GOOD.update().hex()}\n".encode()
    server.cli("path validate --local-as 64500 --peer-as 64496", stdin=text)
    for command in ("validate", "explain"):
        assert "differs" in server.cli(f"path {command} --local-as 64501", stdin=text, status=2).err
