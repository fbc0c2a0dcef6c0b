"""Every limit of the manual, and clients that misbehave, on a server capped at 512 MiB."""

import itertools
import resource
import socket
import threading
import time
from contextlib import ExitStack, contextmanager

import grpc
import pytest
from grpc import StatusCode
from pathseal.v1 import bgpsec_pb2, crypto_pb2, keys_pb2

from tests.e2e.harness import (
    METHODS,
    PATIENCE,
    Client,
    fails,
    free_address,
    serve,
    status_of,
    wait_for,
)
from tests.e2e.oracle import Key, SignedPath, write_router_keys
from tests.e2e.wire import nested

CAP_MIB = 512
MAX_ITEMS, MAX_BYTES = 65536, 32 << 20
BAD_ARGUMENT, EXHAUSTED = StatusCode.INVALID_ARGUMENT, StatusCode.RESOURCE_EXHAUSTED
KEY, ROUTER, KEY_OF_A_PEER = Key(), Key(64496), Key(64497)
ITEM = {"message": b"m", "signature": KEY.sign(b"m")}


def cap_memory():
    resource.setrlimit(resource.RLIMIT_DATA, (CAP_MIB << 20,) * 2)
    resource.setrlimit(resource.RLIMIT_STACK, (1 << 20,) * 2)  # Unused stacks count too.


@contextmanager
def capped(*flags):
    """The server must stay within the cap, and serve as ever afterwards."""
    with serve("--threads", "1", *flags, preexec_fn=cap_memory) as server:
        yield server
        client = Client(server.target)
        wait_for(client.status, "the server to take connections")
        assert verify(client, 100).all_valid
        assert server.memory_mib("VmHWM") < CAP_MIB


def batch(count):
    return crypto_pb2.BatchVerifyRequest(keys=[KEY.ref], items=[ITEM] * count)


def verify(client, count):
    return client.crypto.BatchVerify(batch(count), timeout=PATIENCE)


def raw(client, name):
    """The RPC as a stream of bytes both ways, which spares this client copies."""
    return client.channel.stream_stream(f"/{METHODS[name].containing_service.full_name}/{name}")


def test_a_flood_of_items_is_refused_before_it_is_parsed():
    """Every repeated field of every request, since a forgotten one would cost a gigabyte."""
    fields = [
        (method, field)
        for method in METHODS.values()
        for field in method.input_type.fields
        if field.is_repeated
    ]
    assert len(fields) >= 7
    with capped() as server:
        for (method, field), count in itertools.product(fields, [MAX_ITEMS + 1, MAX_BYTES // 2]):
            with fails(BAD_ARGUMENT, "65,?536"):
                server.call(method, nested(field.number, b"") * count)
        in_parts = nested(1, nested(2, b"")) * (1 << 20)
        assert status_of(server, METHODS["StreamVerify"], in_parts) == BAD_ARGUMENT


def test_a_message_may_have_32_mib():
    with capped() as server:
        server.keys.CreateKey(keys_pb2.CreateKeyRequest(name="s"))
        request = crypto_pb2.SignRequest(key_name="s", message=bytes(MAX_BYTES - 8))
        assert request.ByteSize() == MAX_BYTES
        assert server.crypto.Sign(request).signature
        sizes = [MAX_BYTES + 1, 200 << 20, 600 << 20]
        for method, size in itertools.product(["Sign", "StreamSign"], sizes):
            assert status_of(server, METHODS[method], bytes(size)) == EXHAUSTED
            assert verify(server, 9).all_valid and verify(Client(server.target), 9).all_valid


@pytest.mark.parametrize("compression", [grpc.Compression.Gzip, grpc.Compression.Deflate])
def test_compressed_requests_are_not_inflated(compression):
    request = crypto_pb2.SignRequest(key_name="s", message=bytes(200 << 20))
    with capped() as server:
        with fails(StatusCode.UNIMPLEMENTED, "(?i)compression"):
            server.crypto.Sign(request, compression=compression)
        assert server.memory_mib("VmHWM") < 200


def long_paths(server, targets):
    """A small request whose response has about 20 kB for each target."""
    path = SignedPath()
    for _ in range(200):
        path = path.extended(KEY_OF_A_PEER, 1, signature=bytes(72))
    return bgpsec_pb2.SignPathsRequest(
        key_name=ROUTER.store(server), routes=[path.route()], targets=[{"asn": 1}] * targets
    )


def test_too_many_results_are_refused_before_signing():
    with capped() as server:
        request = long_paths(server, MAX_ITEMS)
        with fails(BAD_ARGUMENT, "32 MiB"):
            server.bgpsec.SignPaths(request)
        request.routes.extend([SignedPath().route()] * (MAX_ITEMS - 1))
        with fails(BAD_ARGUMENT, "65,?536"):
            server.bgpsec.SignPaths(request)
        assert server.metric("pathseal_operations_total", result="ok") == 0


def test_long_names_and_keys_are_not_echoed():
    with capped() as server:
        huge = "a" * (MAX_BYTES - 100)
        for request in ({"name": huge}, {"name": "k", "data": huge.encode()}):
            with fails(BAD_ARGUMENT, r"^.{,300}$"):
                server.keys.ImportKey(keys_pb2.ImportKeyRequest(**request))
        blocks = b"-----BEGIN -----AA-----END " * (1 << 20)
        with fails(BAD_ARGUMENT, "64 KiB"):
            server.crypto.Verify(crypto_pb2.VerifyRequest(key={"public_key": {"data": blocks}}))


def test_idle_connections_leave_descriptors_for_the_socket():
    host, port = free_address().split(":")

    def few_descriptors():
        resource.setrlimit(resource.RLIMIT_NOFILE, (50, 200))

    with (
        serve("--listen", f"{host}:{port}", preexec_fn=few_descriptors) as server,
        ExitStack() as idle,
    ):
        for _ in range(300):
            idle.enter_context(socket.create_connection((host, int(port))))
        assert Client(server.target).keys.CreateKey(keys_pb2.CreateKeyRequest(name="k")).ski


def test_overload_is_refused_at_once_and_spares_other_connections():
    with capped("--backend", "portable", "--table-memory", "0") as server:
        calls = [server.crypto.BatchVerify.future(batch(MAX_ITEMS)) for _ in range(2)]
        wait_for(lambda: server.metric("pathseal_table_misses_total") == 2 * MAX_ITEMS, "the work")
        with fails(EXHAUSTED, "try again"):
            verify(server, 20)
        assert verify(server, 1).all_valid
        assert verify(Client(server.target), 20).all_valid
        assert not any(call.done() for call in calls)

        # This one waits behind the two, and expires there.
        late = Client(server.target)
        wait_for(late.status, "its connection")
        with fails(StatusCode.DEADLINE_EXCEEDED):
            late.crypto.BatchVerify(batch(5000), timeout=1)
        for call in calls:
            call.cancel()
        wait_for(
            lambda: server.metric("pathseal_requests_total", code="CANCELLED") == 3, "the drops"
        )
        assert server.metric("pathseal_table_misses_total") == 2 * MAX_ITEMS + 21


def test_a_burst_of_the_largest_messages():
    request = crypto_pb2.VerifyRequest(
        key=KEY.ref, message=bytes(MAX_BYTES - 200)
    ).SerializeToString()
    with capped() as server:
        calls = [raw(server, "Verify")(iter([request]), timeout=PATIENCE) for _ in range(24)]
        for call in calls:
            try:
                list(call)
            except grpc.RpcError as error:
                assert error.code() == EXHAUSTED


def test_streams_are_slowed_and_not_refused():
    request = crypto_pb2.StreamVerifyRequest(batch=batch(4000)).SerializeToString()
    answers = []

    def stream(client):
        answers.extend(raw(client, "StreamVerify")(iter([request] * 3), timeout=PATIENCE))

    with capped() as server:
        threads = [threading.Thread(target=stream, args=[server]) for _ in range(60)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    assert len(answers) == 180
    assert crypto_pb2.StreamVerifyResponse.FromString(set(answers).pop()).batch.all_valid


@pytest.mark.parametrize("connections", [1, 6])
def test_clients_that_never_read_do_not_starve_the_others(connections):
    with capped() as server:
        request = bgpsec_pb2.StreamSignPathsRequest(batch=long_paths(server, 1500))
        deaf = [Client(server.target, **{"http2.bdp_probe": 0}) for _ in range(connections)]
        calls = [
            client.bgpsec.StreamSignPaths(iter([request] * 3)) for client in deaf for _ in range(20)
        ]
        wait_for(lambda: server.metric("pathseal_operations_total"), "the first answer")
        time.sleep(1)
        start = time.monotonic()
        for _ in range(3):
            assert verify(server, 1000).all_valid
        assert time.monotonic() - start < 30  # Less than a connection waits for itself.
        for call in calls:
            call.cancel()


def test_thousands_of_streams_do_not_shut_out_the_next(tmp_path):
    with capped("--router-keys", write_router_keys(tmp_path / "keys", [])) as server:
        watch = bgpsec_pb2.WatchRouterKeysRequest()
        hogs = [Client(server.target) for _ in range(12)]
        calls = [client.bgpsec.WatchRouterKeys(watch) for client in hogs for _ in range(256)]
        wait_for(lambda: server.metric("pathseal_requests_total") >= 2048, "the streams")
        assert next(
            server.crypto.StreamVerify(iter([crypto_pb2.StreamVerifyRequest(batch=batch(9))]))
        ).batch.all_valid
        for call in calls:
            call.cancel()


def test_a_call_that_has_lost_its_message_may_be_tried_again():
    with serve() as server, fails(EXHAUSTED, "no message"):
        list(raw(server, "Verify")(iter([]), timeout=PATIENCE))
