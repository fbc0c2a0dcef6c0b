"""The client of pathseald, for threads."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Literal, Self, TypeVar, overload

from pathseal import _calls as calls
from pathseal import _keys, _verify
from pathseal._connection import Connection, Settings
from pathseal._endpoint import Endpoint
from pathseal._merger import Merger
from pathseal._pipeline import Pipeline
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
    Signed,
    SignOptions,
    Target,
    Tls,
    Verdict,
    VerifyOptions,
)

T = TypeVar("T")


class Client:
    """Thread-safe. A call that fails raises a subclass of `Error`.

    The calls of `sign`, `verify` and `ecdh` that several threads make at once travel in batches.

    Methods that take an iterable read it as they go, keep `window` batches in flight, and yield
    one result for each item, in order. An item that the server refuses raises in its place, with
    `Error.index` set, and the iterator can go on. Any other error ends it, even a `TypeError`.

    A stored key is given by its name, or as a `Key`, which pins a version: once that is retired,
    or the name has passed to another key, the call raises `FailedPreconditionError`. Methods that
    take an iterable pin the version that is active when their first batch leaves.
    """

    def __init__(
        self,
        address: str | Sequence[str] | None = None,
        *,
        tls: Tls | None = None,
        timeout: float = 120,
        retry_for: float = 10,
        batch_size: int = calls.BATCH_RESULTS,
        window: int = 8,
    ) -> None:
        """`address` is "unix:PATH" or "HOST:PORT"; for replicas, several or "dns:///NAME:PORT".

        What is not given comes from the variables that the command line honours. A call is tried
        again for `retry_for` seconds while the server is away, stopping or overloaded.
        """
        self._connection = Connection(Settings(Endpoint(address, tls), timeout, retry_for))
        self._merger = Merger(self._connection)
        self._pipeline = Pipeline(self._connection, batch_size, window)

    def close(self) -> None:
        self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def server_info(self) -> ServerInfo:
        return self._connection.call(calls.server_info())

    def create_key(
        self, name: str, curve: str = "P-256", *, purpose: Purpose | None = None, asn: int = 0
    ) -> Key:
        """The purpose is "bgpsec" with an AS, and otherwise "sign", unless given."""
        return self._connection.call(_keys.create_key(name, curve, purpose, asn))

    def import_key(
        self, name: str, data: bytes, *, purpose: Purpose | None = None, asn: int = 0
    ) -> Key:
        """`data` is a private key, a public key or a certificate, in DER or PEM."""
        return self._connection.call(_keys.import_key(name, data, purpose, asn))

    def get_key(self, name: str) -> Key:
        return self._connection.call(_keys.get_key(name))

    def list_keys(self) -> Iterator[Key]:
        return self._pages(_keys.page_of_keys)

    def delete_key(self, name: str, ski: bytes, *other_skis: bytes) -> None:
        """It takes the SKI of each version that is not retired, as a guard."""
        self._connection.call(_keys.delete_key(name, ski, other_skis))

    def create_csr(
        self,
        name: str | Key,
        router_id: int | None = None,
        *,
        subject: str = "",
        alternative_names: Sequence[str] = (),
    ) -> bytes:
        """In DER: a BGPsec key's by `router_id`, or a signing key's by its names.

        A name stands for the staged version, if there is one; a `Key` for its own.
        """
        return self._connection.call(_keys.create_csr(name, router_id, subject, alternative_names))

    def rotate_key(self, name: str, data: bytes | None = None, *, stage: bool = False) -> Key:
        """Adds a version, made by the server or imported. A BGPsec key's is always staged."""
        return self._connection.call(_keys.rotate_key(name, data, stage))

    def activate_key(self, name: str, ski: bytes = b"", *, force: bool = False) -> Key:
        """By default the staged version. `force` does not wait for the RPKI."""
        return self._connection.call(_keys.activate_key(name, ski, force))

    def retire_key(self, name: str, ski: bytes) -> Key:
        """That version no longer verifies, and its private half is destroyed."""
        return self._connection.call(_keys.retire_key(name, ski))

    def disable_key(self, name: str) -> Key:
        """It then only verifies."""
        return self._connection.call(_keys.disable_key(name))

    def enable_key(self, name: str) -> Key:
        return self._connection.call(_keys.enable_key(name))

    def set_certificates(self, name: str, chain: bytes) -> Key:
        """Keeps a chain, in PEM or DER, with the version that it certifies."""
        return self._connection.call(_keys.set_certificates(name, chain))

    def private_key(self, name: str | Key) -> PrivateKey:
        """The stored key, for any part of `cryptography` that takes an EC private key."""
        return PrivateKey(self._merger, name if isinstance(name, Key) else self.get_key(name))

    def sign(self, key: str | Key, message: Message, options: SignOptions = SignOptions()) -> bytes:
        return self._merger.call(calls.sign(key, message, options))

    def sign_many(
        self, key: str | Key, messages: Iterable[Message], options: SignOptions = SignOptions()
    ) -> Iterator[bytes]:
        return self._pipeline.run(calls.sign_many(key, options), messages)

    def verify(
        self,
        key: str | PublicKey,
        message: Message,
        signature: bytes,
        options: VerifyOptions = VerifyOptions(),
    ) -> bool:
        """A str is a stored key's name. A wrong signature gives False, and raises nothing."""
        return self._merger.call(_verify.verify(key, message, signature, options))

    @overload
    def verify_many(
        self,
        items: Iterable[Signed],
        options: VerifyOptions = ...,
        *,
        verdicts: Literal[False] = False,
    ) -> Iterator[bool]: ...

    @overload
    def verify_many(
        self, items: Iterable[Signed], options: VerifyOptions = ..., *, verdicts: Literal[True]
    ) -> Iterator[Verdict]: ...

    def verify_many(
        self,
        items: Iterable[Signed],
        options: VerifyOptions = VerifyOptions(),
        *,
        verdicts: bool = False,
    ) -> Iterator[bool] | Iterator[Verdict]:
        """Each item is a key, a message, a signature, and perhaps options of its own.

        With `verdicts` no item raises: each gets a `Verdict`, which tells malformed from invalid
        and has the cause. A key that cannot be used is also logged, once.
        """
        if verdicts:
            return self._pipeline.run(_verify.judge_many(options), items)
        return self._pipeline.run(_verify.verify_many(options), items)

    def ecdh(self, key: str | Key | None, peer: PublicKey, *, cofactor: bool = False) -> Agreement:
        """Without a key, the server makes one and uses it once."""
        return self._merger.call(calls.ecdh(key, peer, cofactor))

    def ecdh_many(
        self, key: str | Key | None, peers: Iterable[PublicKey], *, cofactor: bool = False
    ) -> Iterator[Agreement]:
        return self._pipeline.run(calls.ecdh_many(key, cofactor), peers)

    def validate_paths(
        self, routes: Iterable[Route | bytes], session: Session | None = None
    ) -> Iterator[PathResult]:
        """Bytes are a whole UPDATE. `session` is for the routes that have none of their own."""
        return self._pipeline.run(calls.validate_paths(session), routes)

    def sign_paths(
        self,
        key: str | Key,
        routes: Iterable[Route | bytes],
        targets: Iterable[Target | int],
        *,
        nonce: Nonce | None = None,
    ) -> Iterator[list[bytes]]:
        """Yields a BGPsec_PATH for each target, route by route. An int is a peer's AS."""
        return self._pipeline.run(calls.sign_paths(key, targets, nonce), routes)

    def router_keys(self) -> Iterator[RouterKey]:
        """Those that validation trusts."""
        return self._pages(calls.page_of_router_keys)

    def watch_router_keys(self) -> Iterator[RouterKeyChange]:
        """Yields the present `key_set_id` at once, and then each change, with no time limit."""
        return self._connection.watch(calls.watch_router_keys())

    def _pages(self, page: Callable[[str], calls.Call[tuple[list[T], str]]]) -> Iterator[T]:
        token = ""
        while True:
            keys, token = self._connection.call(page(token))
            yield from keys
            if not token:
                return
