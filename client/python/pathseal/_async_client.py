"""The client of pathseald, for asyncio."""

from collections.abc import AsyncIterable, AsyncIterator, Callable, Iterable, Sequence
from typing import Literal, Self, TypeVar, overload

from pathseal import _calls as calls
from pathseal import _keys, _verify
from pathseal._connection import AsyncConnection, Connection, Settings
from pathseal._endpoint import Endpoint
from pathseal._merger import AsyncMerger, Merger
from pathseal._pipeline import AsyncPipeline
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
Items = Iterable[T] | AsyncIterable[T]


class AsyncClient:
    """The calls of `Client`, awaited. It serves the one event loop that makes its first call.

    Where `Client` gives an iterator, this gives one for `async for`, and takes either kind. The
    calls of `sign`, `verify` and `ecdh` that several tasks make at once travel in batches, and
    cancelling one task harms no other.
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
        self._connection = AsyncConnection(Settings(Endpoint(address, tls), timeout, retry_for))
        self._merger = AsyncMerger(self._connection)
        self._pipeline = AsyncPipeline(self._connection, batch_size, window)
        self._blocking: Connection | None = None

    async def close(self) -> None:
        await self._connection.close()
        if self._blocking is not None:
            self._blocking.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    async def server_info(self) -> ServerInfo:
        return await self._connection.call(calls.server_info())

    async def create_key(
        self, name: str, curve: str = "P-256", *, purpose: Purpose | None = None, asn: int = 0
    ) -> Key:
        return await self._connection.call(_keys.create_key(name, curve, purpose, asn))

    async def import_key(
        self, name: str, data: bytes, *, purpose: Purpose | None = None, asn: int = 0
    ) -> Key:
        return await self._connection.call(_keys.import_key(name, data, purpose, asn))

    async def get_key(self, name: str) -> Key:
        return await self._connection.call(_keys.get_key(name))

    def list_keys(self) -> AsyncIterator[Key]:
        return self._pages(_keys.page_of_keys)

    async def delete_key(self, name: str, ski: bytes, *other_skis: bytes) -> None:
        await self._connection.call(_keys.delete_key(name, ski, other_skis))

    async def create_csr(
        self,
        name: str | Key,
        router_id: int | None = None,
        *,
        subject: str = "",
        alternative_names: Sequence[str] = (),
    ) -> bytes:
        return await self._connection.call(
            _keys.create_csr(name, router_id, subject, alternative_names)
        )

    async def rotate_key(self, name: str, data: bytes | None = None, *, stage: bool = False) -> Key:
        return await self._connection.call(_keys.rotate_key(name, data, stage))

    async def activate_key(self, name: str, ski: bytes = b"", *, force: bool = False) -> Key:
        return await self._connection.call(_keys.activate_key(name, ski, force))

    async def retire_key(self, name: str, ski: bytes) -> Key:
        return await self._connection.call(_keys.retire_key(name, ski))

    async def disable_key(self, name: str) -> Key:
        return await self._connection.call(_keys.disable_key(name))

    async def enable_key(self, name: str) -> Key:
        return await self._connection.call(_keys.enable_key(name))

    async def set_certificates(self, name: str, chain: bytes) -> Key:
        return await self._connection.call(_keys.set_certificates(name, chain))

    async def private_key(self, name: str | Key) -> PrivateKey:
        """`cryptography` cannot await, so the key's methods block: use `asyncio.to_thread`."""
        key = name if isinstance(name, Key) else await self.get_key(name)
        self._blocking = self._blocking or Connection(self._connection.settings)
        return PrivateKey(Merger(self._blocking), key)

    async def sign(
        self, key: str | Key, message: Message, options: SignOptions = SignOptions()
    ) -> bytes:
        return await self._merger.call(calls.sign(key, message, options))

    def sign_many(
        self, key: str | Key, messages: Items[Message], options: SignOptions = SignOptions()
    ) -> AsyncIterator[bytes]:
        return self._pipeline.run(calls.sign_many(key, options), messages)

    async def verify(
        self,
        key: str | PublicKey,
        message: Message,
        signature: bytes,
        options: VerifyOptions = VerifyOptions(),
    ) -> bool:
        return await self._merger.call(_verify.verify(key, message, signature, options))

    @overload
    def verify_many(
        self,
        items: Items[Signed],
        options: VerifyOptions = ...,
        *,
        verdicts: Literal[False] = False,
    ) -> AsyncIterator[bool]: ...

    @overload
    def verify_many(
        self, items: Items[Signed], options: VerifyOptions = ..., *, verdicts: Literal[True]
    ) -> AsyncIterator[Verdict]: ...

    def verify_many(
        self,
        items: Items[Signed],
        options: VerifyOptions = VerifyOptions(),
        *,
        verdicts: bool = False,
    ) -> AsyncIterator[bool] | AsyncIterator[Verdict]:
        if verdicts:
            return self._pipeline.run(_verify.judge_many(options), items)
        return self._pipeline.run(_verify.verify_many(options), items)

    async def ecdh(
        self, key: str | Key | None, peer: PublicKey, *, cofactor: bool = False
    ) -> Agreement:
        return await self._merger.call(calls.ecdh(key, peer, cofactor))

    def ecdh_many(
        self, key: str | Key | None, peers: Items[PublicKey], *, cofactor: bool = False
    ) -> AsyncIterator[Agreement]:
        return self._pipeline.run(calls.ecdh_many(key, cofactor), peers)

    def validate_paths(
        self, routes: Items[Route | bytes], session: Session | None = None
    ) -> AsyncIterator[PathResult]:
        return self._pipeline.run(calls.validate_paths(session), routes)

    def sign_paths(
        self,
        key: str | Key,
        routes: Items[Route | bytes],
        targets: Iterable[Target | int],
        *,
        nonce: Nonce | None = None,
    ) -> AsyncIterator[list[bytes]]:
        return self._pipeline.run(calls.sign_paths(key, targets, nonce), routes)

    def router_keys(self) -> AsyncIterator[RouterKey]:
        return self._pages(calls.page_of_router_keys)

    def watch_router_keys(self) -> AsyncIterator[RouterKeyChange]:
        return self._connection.watch(calls.watch_router_keys())

    async def _pages(
        self, page: Callable[[str], calls.Call[tuple[list[T], str]]]
    ) -> AsyncIterator[T]:
        token = ""
        while True:
            keys, token = await self._connection.call(page(token))
            for key in keys:
                yield key
            if not token:
                return
