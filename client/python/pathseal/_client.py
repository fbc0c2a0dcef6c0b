"""The client of pathseald."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from typing import Any, Self

from pathseal import _wire as wire
from pathseal._connection import Connection, default_address
from pathseal._errors import Error, InvalidArgumentError, PermissionDeniedError
from pathseal._pipeline import BATCH_RESULTS, Pipeline, with_errors
from pathseal._private_key import PrivateKey
from pathseal._types import (
    Agreement,
    Key,
    Message,
    Nonce,
    PathResult,
    PublicKey,
    Purpose,
    Route,
    RouterKey,
    RouterKeyChange,
    ServerInfo,
    Session,
    SignOptions,
    Target,
    Tls,
    VerifyOptions,
)
from pathseal.v1 import bgpsec_pb2, common_pb2, crypto_pb2, keys_pb2

_HOP_BYTES = 100  # What signing adds to a path.


def _sized(messages: Iterable[Any]) -> Iterator[tuple[Any, int]]:
    return ((message, message.ByteSize()) for message in messages)


class Client:
    """Thread-safe. A call that fails raises a subclass of `Error`.

    Methods that take an iterable read it as they go, keep `window` batches in flight, and yield
    one result for each item, in order. An item that the server refuses raises in its place, with
    `Error.index` set, and the iterator can go on. Any other error ends it, even a `TypeError`.

    A stored key is given by its name, or as a `Key`, which pins it: if the name has passed to
    another key, the call raises `FailedPreconditionError`. Methods that take an iterable pin the
    key that has the name when their first batch leaves.
    """

    def __init__(
        self,
        address: str | Sequence[str] | None = None,
        *,
        tls: Tls | None = None,
        timeout: float = 120,
        batch_size: int = BATCH_RESULTS,
        window: int = 8,
    ) -> None:
        """`address` is "unix:PATH" or "HOST:PORT"; for replicas, several or "dns:///NAME:PORT".

        What is not given comes from the variables that the command line honours.
        """
        address = default_address() if address is None else address
        if not address:
            raise InvalidArgumentError("the server's address is empty")
        joined = address if isinstance(address, str) else ",".join(address)
        self._connection = Connection(joined, tls, timeout)
        self._call = self._connection.call
        self._pipeline = Pipeline(self._connection, batch_size, window)

    def close(self) -> None:
        self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def server_info(self) -> ServerInfo:
        info = self._call("GetServerInfo", crypto_pb2.GetServerInfoRequest())
        curves = {curve.name: curve.security_bits for curve in info.curves}
        nonces = wire.enum_name(common_pb2.NonceSource, info.nonce_source)
        return ServerInfo(info.version, curves, info.curves[0].backend, nonces, info.nonce_reason)

    def create_key(
        self, name: str, curve: str = "P-256", *, purpose: Purpose | None = None, asn: int = 0
    ) -> Key:
        """The purpose is "bgpsec" with an AS, and otherwise "sign", unless given."""
        request = keys_pb2.CreateKeyRequest(name=name, curve=curve, **self._use(purpose, asn))
        return wire.key(self._call("CreateKey", request))

    def import_key(
        self, name: str, data: bytes, *, purpose: Purpose | None = None, asn: int = 0
    ) -> Key:
        """`data` is a private key, a public key or a certificate, in DER or PEM."""
        if self._connection.is_plaintext_tcp:
            raise PermissionDeniedError(
                "a key is not sent over TCP without TLS; use TLS, or the server's socket"
            )
        request = keys_pb2.ImportKeyRequest(name=name, data=data, **self._use(purpose, asn))
        return wire.key(self._call("ImportKey", request))

    def get_key(self, name: str) -> Key:
        return wire.key(self._call("GetKey", keys_pb2.GetKeyRequest(name=wire.key_name(name))))

    def list_keys(self) -> Iterator[Key]:
        return map(wire.key, self._pages("ListKeys", keys_pb2.ListKeysRequest()))

    def delete_key(self, name: str, ski: bytes) -> None:
        """The key's SKI guards against a mistyped name."""
        self._call("DeleteKey", keys_pb2.DeleteKeyRequest(name=name, ski=ski))

    def create_csr(self, name: str | Key, router_id: int) -> bytes:
        """The request for a BGPsec key's router certificate, in DER."""
        request = keys_pb2.CreateCsrRequest(router_id=router_id, **wire.stored_key(name, "name"))
        return bytes(self._call("CreateCsr", request).csr)

    def private_key(self, name: str) -> PrivateKey:
        """The stored key, for any part of `cryptography` that takes an EC private key."""
        return PrivateKey(self, self.get_key(name))

    def sign(self, key: str | Key, message: Message, options: SignOptions = SignOptions()) -> bytes:
        request = crypto_pb2.SignRequest(
            options=wire.sign_options(options), **wire.stored_key(key), **wire.input_field(message)
        )
        return bytes(self._call("Sign", request).signature)

    def sign_many(
        self, key: str | Key, messages: Iterable[Message], options: SignOptions = SignOptions()
    ) -> Iterator[bytes]:
        common, pinned = wire.sign_options(options), self._pinning(key)
        return self._pipeline.run(
            "BatchSign",
            _sized(crypto_pb2.SignItem(**wire.input_field(message)) for message in messages),
            lambda items: crypto_pb2.BatchSignRequest(items=items, options=common, **pinned()),
            lambda response: with_errors(response.signatures, response.errors),
        )

    def verify(
        self,
        key: str | PublicKey,
        message: Message,
        signature: bytes,
        options: VerifyOptions = VerifyOptions(),
    ) -> bool:
        """A str is a stored key's name. A wrong signature gives False, and raises nothing."""
        request = crypto_pb2.VerifyRequest(
            key=wire.key_ref(key),
            signature=wire.as_bytes(signature, "a signature"),
            options=wire.verify_options(options),
            **wire.input_field(message),
        )
        return bool(self._call("Verify", request).valid)

    def verify_many(
        self,
        items: Iterable[tuple[str | PublicKey, Message, bytes]],
        options: VerifyOptions = VerifyOptions(),
    ) -> Iterator[bool]:
        """Each item is a key, a message and a signature."""
        common = wire.verify_options(options)

        def encode() -> Iterator[tuple[Any, int]]:
            for key, message, signature in items:
                ref = wire.key_ref(key).SerializeToString()
                item = crypto_pb2.VerifyItem(
                    signature=wire.as_bytes(signature, "a signature"), **wire.input_field(message)
                )
                yield (ref, item), len(ref) + item.ByteSize()

        def pack(batch: list[Any]) -> Any:
            places: dict[bytes, int] = {}
            for ref, item in batch:
                item.key_index = places.setdefault(ref, len(places))
            keys = map(common_pb2.KeyRef.FromString, places)
            packed = [item for _, item in batch]
            return crypto_pb2.BatchVerifyRequest(keys=keys, items=packed, options=common)

        def unpack(response: Any) -> list[bool | Error]:
            valid = (verdict == crypto_pb2.VERDICT_VALID for verdict in response.verdicts)
            return with_errors(valid, response.errors)

        return self._pipeline.run("BatchVerify", encode(), pack, unpack)

    def ecdh(self, key: str | Key | None, peer: PublicKey, *, cofactor: bool = False) -> Agreement:
        """Without a key, the server makes one and uses it once."""
        request = crypto_pb2.EcdhRequest(
            peer=wire.public_key(peer), cofactor=cofactor, **wire.stored_key(key)
        )
        return wire.agreement(self._call("Ecdh", request))

    def ecdh_many(
        self, key: str | Key | None, peers: Iterable[PublicKey], *, cofactor: bool = False
    ) -> Iterator[Agreement]:
        pinned = self._pinning(key)
        return self._pipeline.run(
            "BatchEcdh",
            _sized(map(wire.public_key, peers)),
            lambda batch: crypto_pb2.BatchEcdhRequest(peers=batch, cofactor=cofactor, **pinned()),
            lambda response: with_errors(map(wire.agreement, response.results), response.errors),
        )

    def validate_paths(
        self, routes: Iterable[Route | bytes], session: Session | None = None
    ) -> Iterator[PathResult]:
        """Bytes are a whole UPDATE. `session` is for the routes that have none of their own."""
        common = None if session is None else vars(session)

        def unpack(response: Any) -> list[PathResult | Error]:
            return [
                InvalidArgumentError(result.detail)
                if result.state == bgpsec_pb2.PATH_STATE_ERROR
                else wire.path_result(result, response.key_set_id)
                for result in response.results
            ]

        return self._pipeline.run(
            "ValidatePaths",
            _sized(map(wire.route, routes)),
            lambda batch: bgpsec_pb2.ValidatePathsRequest(session=common, routes=batch),
            unpack,
        )

    def sign_paths(
        self,
        key: str | Key,
        routes: Iterable[Route | bytes],
        targets: Iterable[Target | int],
        *,
        nonce: Nonce | None = None,
    ) -> Iterator[list[bytes]]:
        """Yields a BGPsec_PATH for each target, route by route. An int is a peer's AS."""
        peers = [vars(each if isinstance(each, Target) else Target(each)) for each in targets]
        source, count = wire.enum_value(common_pb2.NonceSource, nonce), len(peers)
        if count == 0:
            raise InvalidArgumentError("there is no target to sign for")
        pinned = self._pinning(key)

        def unpack(response: Any) -> list[list[bytes] | Error]:
            paths: list[Any] = with_errors(response.bgpsec_paths, response.errors)
            rows = (paths[i : i + count] for i in range(0, len(paths), count))
            return [next((each for each in row if isinstance(each, Error)), row) for row in rows]

        return self._pipeline.run(
            "SignPaths",
            ((r, (size + _HOP_BYTES) * count) for r, size in _sized(map(wire.route, routes))),
            lambda batch: bgpsec_pb2.SignPathsRequest(
                routes=batch, targets=peers, nonce_source=source, **pinned()
            ),
            unpack,
            count,
        )

    def router_keys(self) -> Iterator[RouterKey]:
        """Those that validation trusts."""
        request = bgpsec_pb2.ListRouterKeysRequest()
        return map(wire.router_key, self._pages("ListRouterKeys", request))

    def watch_router_keys(self) -> Iterator[RouterKeyChange]:
        """Yields the present `key_set_id` at once, and then each change, with no time limit."""
        request = bgpsec_pb2.WatchRouterKeysRequest()
        for change in self._connection.watch("WatchRouterKeys", request):
            added, removed = ([*map(wire.router_key, k)] for k in (change.added, change.removed))
            yield RouterKeyChange(change.key_set_id, added, removed, change.revalidate_all)

    @staticmethod
    def _use(purpose: Purpose | None, asn: int) -> dict[str, Any]:
        name = purpose or ("bgpsec" if asn else None)
        return {"purpose": wire.enum_value(keys_pb2.KeyPurpose, name), "asn": asn}

    def _pinning(self, key: str | Key | None) -> Callable[[], dict[str, Any]]:
        """The key's fields for each batch of a job. A name is looked up for the first."""
        return cache(
            lambda: wire.stored_key(self.get_key(key) if key and isinstance(key, str) else key)
        )

    def _pages(self, rpc: str, request: Any) -> Iterator[Any]:
        while True:
            page = self._call(rpc, request)
            yield from page.keys
            if not page.next_page_token:
                return
            request.page_token = page.next_page_token
