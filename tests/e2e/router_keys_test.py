"""Where router keys come from, what happens when they change, and when there are none."""

import base64
import json
import math
import os
import signal

import pytest
from grpc import StatusCode
from grpc_health.v1.health_pb2 import HealthCheckRequest
from pathseal.v1 import bgpsec_pb2 as pb

from tests.e2e.harness import (
    NOT_SERVING,
    PATIENCE,
    SERVING,
    Client,
    fails,
    free_address,
    program,
    refusal,
    running,
    serve,
    wait_for,
)
from tests.e2e.oracle import Key, SignedPath, write_json, write_router_keys

BGPSEC = "pathseal.v1.BgpsecService"
OLD, NEW = Key(64496), Key(64497)


@pytest.fixture
def keys_file(tmp_path):
    return write_router_keys(tmp_path / "keys.json", [OLD])


def request_signed_by(key):
    return pb.ValidatePathsRequest(
        session={"local_as": 1, "peer_as": key.asn}, routes=[SignedPath().extended(key, 1).route()]
    )


def trusts(server, key):
    (result,) = server.bgpsec.ValidatePaths(request_signed_by(key)).results
    assert result.state == pb.PATH_STATE_VALID or result.fault == pb.PATH_FAULT_KEY_NOT_FOUND
    return result.state == pb.PATH_STATE_VALID


def listed(key):
    return pb.RouterKey(asn=key.asn, ski=key.ski, public_key=key.spki)


def base64url(data):
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def watch(server):
    return server.bgpsec.WatchRouterKeys(pb.WatchRouterKeysRequest(), timeout=PATIENCE)


def source(server, name, **labels):
    return server.metric(f"pathseal_router_key_source_{name}", **labels)


def stayrtr(address, keys_file):
    command = [program("stayrtr"), "-bind", address, "-metrics.addr", free_address()]
    command += ["-cache", keys_file, "-refresh", "1", "-checktime=false", "-protocol", "1"]
    return running(*command, "-rtr.retry", "1")


def test_without_a_source_validation_is_refused():
    with serve() as server:
        with fails(StatusCode.FAILED_PRECONDITION, "--router-keys"):
            trusts(server, OLD)
        assert server.metric("pathseal_router_keys_ready") == 0
        assert server.status(BGPSEC) == SERVING


def test_no_router_key_at_all_is_an_outage(tmp_path):
    (tmp_path / "folder").mkdir()
    (tmp_path / "roas.csv").write_text("ASN,IP Prefix,Max Length\nAS64496,192.0.2.0/24,24\n")
    for path in (
        write_router_keys(tmp_path / "keys.json", []),
        tmp_path / "roas.csv",
        tmp_path / "folder",
    ):
        with serve("--router-keys", path) as server:
            with fails(StatusCode.UNAVAILABLE, "--enable-bgpsec"):
                trusts(server, OLD)
            assert server.status(BGPSEC) == NOT_SERVING
            assert server.metric("pathseal_router_keys_ready") == 0
            write_router_keys(path / "keys.json" if path.is_dir() else path, [OLD])
            wait_for(lambda: server.status(BGPSEC) == SERVING, "the first key")
            assert trusts(server, OLD)


def test_an_old_feed_serves_only_with_ignore_expiry(keys_file):
    old = json.loads(keys_file.read_text()) | {"metadata": {"buildtime": "2020-01-01T00:00:00Z"}}
    with serve("--router-keys", write_json(keys_file, old)) as server:
        with fails(StatusCode.UNAVAILABLE, "lapsed.*--ignore-expiry"):
            trusts(server, OLD)
        assert "made at 2020-01-01" in server.log()
        assert source(server, "age_seconds") > 5 * 365 * 86400
    with serve("--router-keys", keys_file, "--ignore-expiry") as server:
        assert trusts(server, OLD)


def test_sources_merge_and_page(tmp_path, keys_file):
    more = [Key(asn) for asn in range(65000, 65004)]
    other = write_router_keys(tmp_path / "more, keys.json", more[::-1])
    with serve("--router-keys", keys_file, "--router-keys", other) as server:
        first = server.bgpsec.ListRouterKeys(pb.ListRouterKeysRequest(page_size=3))
        last = server.bgpsec.ListRouterKeys(
            pb.ListRouterKeysRequest(page_token=first.next_page_token)
        )
        assert [*first.keys, *last.keys] == [listed(key) for key in (OLD, *more)]
        assert len(first.keys) == 3 and not last.next_page_token
        assert server.metric("pathseal_router_keys") == 5
        assert source(server, "keys", kind="file", source=str(other)) == 4
        with fails(StatusCode.INVALID_ARGUMENT, "token"):
            server.bgpsec.ListRouterKeys(pb.ListRouterKeysRequest(page_token="junk"))

    with serve("--router-keys", write_router_keys(other, [*more, OLD])) as replica:
        assert replica.bgpsec.ValidatePaths(request_signed_by(OLD)).key_set_id == first.key_set_id


def test_watchers_hear_of_a_changed_file(keys_file):
    address = free_address()
    with serve("--router-keys", keys_file, "--listen", address) as server:
        watches = [watch(server), watch(Client(address))]
        before = server.bgpsec.ValidatePaths(request_signed_by(OLD)).key_set_id
        for each in watches:
            assert next(each) == pb.WatchRouterKeysResponse(key_set_id=before)
        abandoned = watch(server)
        next(abandoned)
        abandoned.cancel()

        write_router_keys(keys_file, [NEW])
        changes = [next(each) for each in watches]
        after = server.bgpsec.ValidatePaths(request_signed_by(NEW)).key_set_id
        wanted = {"key_set_id": after, "added": [listed(NEW)], "removed": [listed(OLD)]}
        assert changes == [pb.WatchRouterKeysResponse(**wanted)] * 2 and after != before
        assert trusts(server, NEW) and not trusts(server, OLD)


def test_a_large_change_asks_to_validate_everything(keys_file):
    with serve("--router-keys", keys_file) as server:
        changes = watch(server)
        next(changes)
        write_router_keys(
            keys_file, [NEW.for_as(asn) for asn in range(4 * 10**9, 4 * 10**9 + 9000)]
        )
        change = next(changes)
        assert change.revalidate_all and not change.added and not change.removed
        page = server.bgpsec.ListRouterKeys(pb.ListRouterKeysRequest(page_size=2**31 - 1))
        assert page.next_page_token and page.ByteSize() < 1 << 20


def test_a_broken_file_stops_the_start_but_not_a_running_server(keys_file):
    with serve("--router-keys", keys_file) as server:
        keys_file.write_bytes(keys_file.read_bytes()[:-30])
        wait_for(lambda: source(server, "state", state="stale"), "the broken file to be seen")
        assert trusts(server, OLD)
        wait_for(lambda: server.log().count(keys_file.name) > 1, "a message")
    assert str(keys_file) in refusal("--router-keys", keys_file)
    assert "absent.json" in refusal("--router-keys", keys_file.with_name("absent.json"))


def test_sighup_reads_an_unchanged_file_again(keys_file):
    with serve("--router-keys", keys_file) as server:
        keys_file.with_suffix(".new").write_text("{")
        keys_file.with_suffix(".new").replace(keys_file)
        failures = wait_for(lambda: source(server, "failures_total"), "the first failure")
        server.process.send_signal(signal.SIGHUP)
        wait_for(lambda: source(server, "failures_total") > failures, "another attempt")
        assert trusts(server, OLD)


def test_slurm(tmp_path, keys_file):
    assertion = {"asn": NEW.asn, "SKI": base64url(NEW.ski), "routerPublicKey": base64url(NEW.spki)}
    rules = {
        "slurmVersion": 1,
        "validationOutputFilters": {"prefixFilters": [], "bgpsecFilters": [{"asn": OLD.asn}]},
        "locallyAddedAssertions": {"prefixAssertions": [], "bgpsecAssertions": [assertion]},
    }
    slurm = write_json(tmp_path / "slurm.json", rules)
    with serve("--router-keys", keys_file, "--slurm", slurm) as server:
        assert trusts(server, NEW) and not trusts(server, OLD)
    slurm.write_text(slurm.read_text().replace("bgpsecFilters", "bgpsecFliters"))
    assert "bgpsecFliters" in refusal("--slurm", slurm)


def test_a_files_name_stays_text_in_metrics(tmp_path):
    path = write_router_keys(tmp_path / os.fsdecode(b'a"} 1\n\\\xff.json'), [OLD])
    with serve("--router-keys", path) as server:
        assert source(server, "keys") == 1
        server.check_metrics()


def test_a_silent_cache_makes_validation_alone_unavailable(keys_file):
    with serve("--rtr", free_address(), "--router-keys", keys_file) as server:
        with fails(StatusCode.UNAVAILABLE, "cache"):
            trusts(server, OLD)
        batch = pb.StreamValidatePathsRequest(batch=request_signed_by(OLD))
        answers = server.bgpsec.StreamValidatePaths(iter([batch] * 2))
        assert [each.error.code for each in answers] == [StatusCode.UNAVAILABLE.value[0]] * 2

        services = ["", "pathseal.v1.CryptoService", "pathseal.v1.KeyService", BGPSEC]
        assert [server.status(each) for each in services] == [SERVING] * 3 + [NOT_SERVING]
        request = pb.SignPathsRequest(
            key_name=OLD.store(server), routes=[SignedPath().route()], targets=[{"asn": 1}]
        )
        assert SignedPath().is_extended_by(server.bgpsec.SignPaths(request).bgpsec_paths[0], OLD, 1)
        assert source(server, "state", kind="rtr", state="down") == 1
        assert source(server, "age_seconds", kind="rtr") == math.inf
        server.check_metrics()
    assert "HOST:PORT" in refusal("--rtr", "127.0.0.1")


def test_keys_from_stayrtr_through_a_change_and_a_restart(keys_file):
    program("stayrtr")
    address = free_address()
    with serve("--rtr", address) as server:
        health = server.health.Watch(HealthCheckRequest(service=BGPSEC), timeout=PATIENCE)
        assert next(health).status == NOT_SERVING
        changes = watch(server)
        next(changes)
        with stayrtr(address, keys_file):
            assert next(health).status == SERVING
            assert list(next(changes).added) == [listed(OLD)]
            assert trusts(server, OLD) and not trusts(server, NEW)
            assert source(server, "age_seconds") < PATIENCE

            write_router_keys(keys_file, [OLD, NEW])
            assert list(next(changes).added) == [listed(NEW)]

        wait_for(lambda: source(server, "state", state="stale"), "the loss to be seen")
        assert trusts(server, OLD) and server.status(BGPSEC) == SERVING
        with stayrtr(address, write_router_keys(keys_file, [NEW])):
            change = next(changes)
            assert (list(change.added), list(change.removed)) == ([], [listed(OLD)])
            assert trusts(server, NEW) and not trusts(server, OLD)
