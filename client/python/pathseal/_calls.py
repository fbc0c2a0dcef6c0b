"""What each method of the clients sends, and what it makes of the answer. Nothing here waits."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from pathseal import _types as types
from pathseal import _wire as wire
from pathseal._errors import Error, InvalidArgumentError, from_status
from pathseal.v1 import bgpsec_pb2, common_pb2, crypto_pb2

T = TypeVar("T")

# The server lists 1,024 errors for a batch, so in one of this size every failure has its cause.
BATCH_RESULTS = 1024
BATCH_BYTES = 1 << 20
_HOP_BYTES = 100  # What signing adds to a path.


@dataclass(slots=True)
class Call(Generic[T]):
    rpc: str
    request: Any
    unpack: Callable[[Any], T]
    is_merged: bool = False  # Its callers can go alone, which an overloaded server still answers.


@dataclass(slots=True)
class Job(Generic[T]):
    """A way to put items into batches. A lone call that may join others has one too."""

    encode: Callable[[Any], tuple[Any, int]]  # Gives an item for `pack`, and its size.
    pack: Callable[[list[Any], types.Key | str | None], Call[list[T | Error]]]  # With `key`.
    key: types.Key | str | None = None  # The stored one that it uses.
    most_items: int = BATCH_RESULTS


@dataclass(slots=True)
class Lone(Generic[T]):
    """A call with one item. Those with an equal `group` may share a batch."""

    group: Hashable
    item: Any
    size: int
    alone: Callable[[], Call[T]]
    job: Callable[[], Job[T]]


def _with_errors(results: Iterable[T], errors: Iterable[Any]) -> list[T | Error]:
    """Puts a response's ItemErrors in the places of their results."""
    outcomes: list[T | Error] = list(results)
    for error in errors:
        outcomes[error.index] = from_status(error.code, error.message)
    return outcomes


def _sized(message: Any) -> tuple[Any, int]:
    return message, message.ByteSize()


def server_info() -> Call[types.ServerInfo]:
    return Call("GetServerInfo", crypto_pb2.GetServerInfoRequest(), wire.server_info)


def page_of_router_keys(token: str) -> Call[tuple[list[types.RouterKey], str]]:
    return Call(
        "ListRouterKeys",
        bgpsec_pb2.ListRouterKeysRequest(page_token=token),
        lambda page: ([*map(wire.router_key, page.keys)], page.next_page_token),
    )


def watch_router_keys() -> Call[types.RouterKeyChange]:
    return Call("WatchRouterKeys", bgpsec_pb2.WatchRouterKeysRequest(), wire.router_key_change)


def sign(key: str | types.Key, message: types.Message, options: types.SignOptions) -> Lone[bytes]:
    common, item, fields = (
        wire.sign_options(options),
        wire.input_field(message),
        wire.stored_key(key),
    )
    return Lone(
        ("Sign", key, options),
        item,
        wire.input_size(item),
        lambda: Call(
            "Sign",
            crypto_pb2.SignRequest(options=common, **fields, **item),
            lambda response: bytes(response.signature),
        ),
        lambda: sign_many(key, options),
    )


def sign_many(key: str | types.Key, options: types.SignOptions) -> Job[bytes]:
    common = wire.sign_options(options)

    def encode(message: types.Message) -> tuple[Any, int]:
        item = wire.input_field(message)
        return item, wire.input_size(item)

    def pack(items: list[Any], key: types.Key | str | None) -> Call[list[bytes | Error]]:
        request = crypto_pb2.BatchSignRequest(items=items, options=common, **wire.stored_key(key))
        return Call("BatchSign", request, lambda got: _with_errors(got.signatures, got.errors))

    return Job(encode, pack, key)


def ecdh(
    key: str | types.Key | None, peer: types.PublicKey, cofactor: bool
) -> Lone[types.Agreement]:
    (item, size), fields = _sized(wire.public_key(peer)), wire.stored_key(key)
    return Lone(
        ("Ecdh", key, cofactor),
        item,
        size,
        lambda: Call(
            "Ecdh", crypto_pb2.EcdhRequest(peer=item, cofactor=cofactor, **fields), wire.agreement
        ),
        lambda: ecdh_many(key, cofactor),
    )


def ecdh_many(key: str | types.Key | None, cofactor: bool) -> Job[types.Agreement]:
    def pack(peers: list[Any], key: types.Key | str | None) -> Call[list[types.Agreement | Error]]:
        return Call(
            "BatchEcdh",
            crypto_pb2.BatchEcdhRequest(peers=peers, cofactor=cofactor, **wire.stored_key(key)),
            lambda got: _with_errors(
                (wire.agreement(each, got.ski) for each in got.results), got.errors
            ),
        )

    return Job(lambda peer: _sized(wire.public_key(peer)), pack, key)


def validate_paths(session: types.Session | None) -> Job[types.PathResult]:
    common = None if session is None else vars(session)

    def unpack(response: Any) -> list[types.PathResult | Error]:
        return [
            InvalidArgumentError(result.detail)
            if result.state == bgpsec_pb2.PATH_STATE_ERROR
            else wire.path_result(result, response.key_set_id)
            for result in response.results
        ]

    def pack(routes: list[Any], _: object) -> Call[list[types.PathResult | Error]]:
        request = bgpsec_pb2.ValidatePathsRequest(session=common, routes=routes)
        return Call("ValidatePaths", request, unpack)

    return Job(lambda route: _sized(wire.route(route)), pack)


def sign_paths(
    key: str | types.Key, targets: Iterable[types.Target | int], nonce: types.Nonce | None
) -> Job[list[bytes]]:
    peers = [
        vars(each if isinstance(each, types.Target) else types.Target(each)) for each in targets
    ]
    source, count = wire.enum_value(common_pb2.NonceSource, nonce), len(peers)
    if count == 0:
        raise InvalidArgumentError("there is no target to sign for")

    def encode(given: types.Route | bytes) -> tuple[Any, int]:
        route = wire.route(given)
        return route, (route.ByteSize() + _HOP_BYTES) * count

    def unpack(response: Any) -> list[list[bytes] | Error]:
        paths: list[Any] = _with_errors(response.bgpsec_paths, response.errors)
        rows = (paths[i : i + count] for i in range(0, len(paths), count))
        return [next((each for each in row if isinstance(each, Error)), row) for row in rows]

    def pack(routes: list[Any], key: types.Key | str | None) -> Call[list[list[bytes] | Error]]:
        request = bgpsec_pb2.SignPathsRequest(
            routes=routes, targets=peers, nonce_source=source, **wire.stored_key(key)
        )
        return Call("SignPaths", request, unpack)

    return Job(encode, pack, key, BATCH_RESULTS // count)
