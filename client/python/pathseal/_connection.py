"""Finds the server or its replicas, and calls RPCs by name."""

import json
import os
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote, urlsplit

import grpc

from pathseal._errors import InvalidArgumentError, from_grpc
from pathseal._types import Tls
from pathseal.v1 import (
    bgpsec_pb2,
    bgpsec_pb2_grpc,
    crypto_pb2,
    crypto_pb2_grpc,
    keys_pb2,
    keys_pb2_grpc,
)

MAX_MESSAGE_BYTES = 32 << 20

# By name, the methods that their definitions mark as safe to repeat.
_REPEATABLE = {
    method.name: service.full_name
    for module in (bgpsec_pb2, crypto_pb2, keys_pb2)
    for service in module.DESCRIPTOR.services_by_name.values()
    for method in service.methods
    if method.GetOptions().idempotency_level
}
_NEED_ROUTER_KEYS = ("ValidatePaths", "ListRouterKeys", "WatchRouterKeys")
# gRPC does not retry a call whose answer had begun to arrive, so after these we make it once more.
_CUT_OFF = (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.CANCELLED)

_OPTIONS: dict[str, Any] = {
    "grpc.max_receive_message_length": MAX_MESSAGE_BYTES,
    "grpc.max_send_message_length": MAX_MESSAGE_BYTES,
    "grpc.initial_reconnect_backoff_ms": 100,
    "grpc.max_reconnect_backoff_ms": 5000,
    "grpc.use_local_subchannel_pool": 1,
    # An http_proxy that was set for other programs must not see keys and secrets.
    "grpc.enable_http_proxy": 0,
    "grpc.service_config_disable_resolution": 1,
}


def _replica_options(health_service: str) -> dict[str, Any]:
    """As in client/channels.cc, which gives the reasons."""
    retry = {
        "maxAttempts": 5,
        "initialBackoff": "0.1s",
        "maxBackoff": "2s",
        "backoffMultiplier": 3,
        "retryableStatusCodes": ["UNAVAILABLE", "RESOURCE_EXHAUSTED", "CANCELLED"],
    }
    config = {
        "loadBalancingConfig": [{"round_robin": {}}],
        "healthCheckConfig": {"serviceName": health_service},
        "methodConfig": [
            {
                "name": [{"service": s, "method": m} for m, s in _REPEATABLE.items()],
                "retryPolicy": retry,
            }
        ],
    }
    return {
        "grpc.service_config": json.dumps(config),
        "grpc.per_rpc_retry_buffer_size": MAX_MESSAGE_BYTES + 65536,
        "grpc.dns_min_time_between_resolutions_ms": 1000,
        "grpc.keepalive_time_ms": 10_000,
        "grpc.http2.ping_timeout_ms": 10_000,
        "grpc.http2.max_pings_without_data": 0,
    }


def default_address() -> str:
    """$PATHSEAL_SERVER, or else the socket of a pathseald that was started without flags."""
    state = Path(os.environ.get("XDG_STATE_HOME", ""))
    if not state.is_absolute():
        state = Path.home() / ".local/state"
    return os.environ.get("PATHSEAL_SERVER") or str(state / "pathseal/pathseald.sock")


def _tls_from_environment() -> Tls | None:
    """Variables that ask for TLS but do not suffice are an error, never plaintext."""
    names = ("SERVER_CA", "TLS_CERT", "TLS_KEY", "SERVER_NAME")
    server_ca, *others = (os.environ.get(f"PATHSEAL_{name}") or None for name in names)
    if server_ca is None and any(others):
        raise InvalidArgumentError("TLS needs PATHSEAL_SERVER_CA")
    return Tls(server_ca, *others) if server_ca else None


def _resolve(addresses: list[str]) -> str:
    """gRPC takes a list only of numbers, and of one family."""
    numbers = []
    for address in addresses:
        with suppress(socket.gaierror):
            parts = urlsplit(f"//{address}")
            if parts.port is None:
                raise InvalidArgumentError(f"{address!r} is not HOST:PORT")
            for *_, found in socket.getaddrinfo(parts.hostname, None, type=socket.SOCK_STREAM):
                mapped = "" if ":" in str(found[0]) else "::ffff:"
                numbers.append(f"[{mapped}{found[0]}]:{parts.port}")
    return "ipv6:" + ",".join(numbers) if numbers else addresses[0]


def _read_pem(file: str | Path) -> bytes:
    """Given no authorities, gRPC would trust the system's."""
    if b"-----BEGIN" not in (pem := Path(file).read_bytes()):
        raise InvalidArgumentError(f"the TLS file {file} is not PEM")
    return pem


def _credentials(tls: Tls) -> Any:
    if (tls.certificate is None) != (tls.key is None):
        raise InvalidArgumentError("a TLS certificate and its key go together")
    files = (tls.server_ca, tls.key, tls.certificate)
    return grpc.ssl_channel_credentials(*(file and _read_pem(file) for file in files))


class Pending(NamedTuple):
    rpc: str
    request: Any
    future: Any


class Connection:
    def __init__(self, address: str, tls: Tls | None, timeout: float) -> None:
        self.address, self._timeout = address, timeout
        target, options = address, dict(_OPTIONS)
        if address.startswith(("/", ".")):
            target = f"unix:{quote(address)}"
        elif "," in address and not address.startswith(("unix:", "ipv4:", "ipv6:")):
            members = [member.strip() for member in address.split(",") if member.strip()]
            target, options["grpc.default_authority"] = _resolve(members), members[0]
        is_socket = target.startswith(("unix:", "unix-abstract:"))
        tls = None if is_socket else tls or _tls_from_environment()
        self.is_plaintext_tcp = tls is None and not is_socket
        if tls and tls.server_name:
            options["grpc.default_authority"] = tls.server_name
        self._has_replicas = has_replicas = target.startswith(("dns:", "ipv4:", "ipv6:"))

        def open_channel(health_service: str) -> Any:
            every = [
                *(options | (_replica_options(health_service) if has_replicas else {})).items()
            ]
            if tls is None:
                return grpc.insecure_channel(target, every)
            return grpc.secure_channel(target, _credentials(tls), every)

        self._channels = [open_channel("")]
        if has_replicas:  # One without live router keys can do all that needs none.
            self._channels.append(open_channel("pathseal.v1.BgpsecService"))
        stubs: list[Any] = [
            crypto_pb2_grpc.CryptoServiceStub,
            keys_pb2_grpc.KeyServiceStub,
            bgpsec_pb2_grpc.BgpsecServiceStub,
        ]
        self._rpcs = {k: v for stub in stubs for k, v in vars(stub(self._channels[0])).items()}
        validation = stubs[-1](self._channels[-1])
        self._rpcs |= {rpc: getattr(validation, rpc) for rpc in _NEED_ROUTER_KEYS}

    @contextmanager
    def _translating(self) -> Iterator[None]:
        try:
            yield
        except grpc.RpcError as error:
            raise from_grpc(error, self.address) from None

    def _wait(self, rpc: str, request: Any) -> Any:
        return self._rpcs[rpc](request, timeout=self._timeout)

    def _answer(self, rpc: str, request: Any, first_try: Callable[[], Any]) -> Any:
        with self._translating():
            try:
                return first_try()
            except grpc.RpcError as error:
                if not self._has_replicas or rpc not in _REPEATABLE or error.code() not in _CUT_OFF:
                    raise
            return self._wait(rpc, request)

    def call(self, rpc: str, request: Any) -> Any:
        return self._answer(rpc, request, lambda: self._wait(rpc, request))

    def start(self, rpc: str, request: Any) -> Pending:
        return Pending(rpc, request, self._rpcs[rpc].future(request, timeout=self._timeout))

    def finish(self, pending: Pending) -> Any:
        return self._answer(pending.rpc, pending.request, pending.future.result)

    def watch(self, rpc: str, request: Any) -> Iterator[Any]:
        responses = self._rpcs[rpc](request)
        try:
            with self._translating():
                yield from responses
        finally:
            responses.cancel()

    def close(self) -> None:
        for channel in self._channels:
            channel.close()
