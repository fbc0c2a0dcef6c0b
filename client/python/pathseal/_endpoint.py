"""Finds the server or its replicas, and opens channels to them."""

import json
import os
import socket
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

import grpc
from google.protobuf.message_factory import GetMessageClass

from pathseal._errors import InvalidArgumentError
from pathseal._types import Tls
from pathseal.v1 import bgpsec_pb2, crypto_pb2, keys_pb2

MAX_MESSAGE_BYTES = 32 << 20

METHODS = {
    method.name: method
    for module in (bgpsec_pb2, crypto_pb2, keys_pb2)
    for service in module.DESCRIPTOR.services_by_name.values()
    for method in service.methods
    if not method.client_streaming
}

# As in client/channels.cc, which gives the reasons.
_OPTIONS: dict[str, Any] = {
    "grpc.max_receive_message_length": MAX_MESSAGE_BYTES,
    "grpc.max_send_message_length": MAX_MESSAGE_BYTES,
    "grpc.initial_reconnect_backoff_ms": 100,
    "grpc.max_reconnect_backoff_ms": 1000,
    "grpc.use_local_subchannel_pool": 1,
    "grpc.enable_http_proxy": 0,
    "grpc.service_config_disable_resolution": 1,
}
_TCP_OPTIONS = {
    "grpc.dns_min_time_between_resolutions_ms": 1000,
    "grpc.keepalive_time_ms": 10_000,
    "grpc.http2.ping_timeout_ms": 10_000,
    "grpc.http2.max_pings_without_data": 0,
}


def _default_address() -> str:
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


class Endpoint:
    """Where the server is, and how to reach it. Bad settings raise here, before any call."""

    def __init__(self, given: str | Sequence[str] | None, tls: Tls | None) -> None:
        given = _default_address() if given is None else given
        if not given:
            raise InvalidArgumentError("the server's address is empty")
        self.address = address = given if isinstance(given, str) else ",".join(given)
        target, options = address, dict(_OPTIONS)
        if address.startswith(("/", ".")):
            target = f"unix:{quote(address)}"
        elif "," in address and not address.startswith(("unix:", "ipv4:", "ipv6:")):
            members = [member.strip() for member in address.split(",") if member.strip()]
            target, options["grpc.default_authority"] = _resolve(members), members[0]
        is_socket = target.startswith(("unix:", "unix-abstract:"))
        tls = None if is_socket else tls or _tls_from_environment()
        if tls and tls.server_name:
            options["grpc.default_authority"] = tls.server_name
        self.is_plaintext_tcp = tls is None and not is_socket
        self.has_replicas = target.startswith(("dns:", "ipv4:", "ipv6:"))
        self._target, self._options = target, options if is_socket else options | _TCP_OPTIONS
        self._credentials = tls and _credentials(tls)

    def open(self, module: Any) -> list[Any]:
        """Channels of `grpc` or `grpc.aio`. The last leaves out replicas without router keys."""
        services = ["", "pathseal.v1.BgpsecService"] if self.has_replicas else [""]
        return [self._open(module, service) for service in services]

    def _open(self, module: Any, health_service: str) -> Any:
        options = [*self._options.items()]
        if self.has_replicas:
            config = {
                "loadBalancingConfig": [{"round_robin": {}}],
                "healthCheckConfig": {"serviceName": health_service},
            }
            options.append(("grpc.service_config", json.dumps(config)))
        if self._credentials:
            return module.secure_channel(self._target, self._credentials, options)
        return module.insecure_channel(self._target, options)


def stubs_of(channel: Any) -> dict[str, Any]:
    """A callable for each RPC, by name."""
    return {
        name: (channel.unary_stream if method.server_streaming else channel.unary_unary)(
            f"/{method.containing_service.full_name}/{name}",
            GetMessageClass(method.input_type).SerializeToString,
            GetMessageClass(method.output_type).FromString,
        )
        for name, method in METHODS.items()
    }
