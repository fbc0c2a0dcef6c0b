"""Converts between the public types and the API's messages."""

import re
from base64 import urlsafe_b64decode
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

from cryptography.hazmat.primitives.asymmetric.ec import EllipticCurvePublicKey
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from pathseal import _types as types
from pathseal._errors import InvalidArgumentError
from pathseal.v1 import bgpsec_pb2, common_pb2, crypto_pb2, keys_pb2

_PRIVATE_KEY = re.compile(
    rb"""
      "[dD]\\*"\s*:\s*\\*"                            # A JWK's number.
    | \A\x30(?:[\0-\x7f]|\x81.|\x82..)                # DER that starts
      (?: \x02\x01                                    # with a version, as no public key does,
        | \x30\x81?.\x06.\x2a\x86\x48\x86\xf7\x0d\x01[\x05\x0c] )  # or with a password's scheme.
    | \A[\xa3-\xa9](?=.*\x01\x02).*\x23\x58[\x20\x30\x42]  # COSE with a d.
    """,
    re.DOTALL | re.VERBOSE,
)


def _prefix(enum: Any) -> str:
    return str(enum.Name(0)).removesuffix("UNSPECIFIED")


def enum_value(enum: Any, name: str | None) -> Any:
    """Values go by their names in the API, without the prefix and in lower case."""
    names = [enum_name(enum, value) for value in enum.values()]
    if name not in names:
        choices = ", ".join(names[1:])
        raise InvalidArgumentError(f"{name!r} is no {enum.DESCRIPTOR.name}; choose from {choices}")
    return enum.values()[names.index(name)]


def enum_name(enum: Any, value: int) -> Any:
    """None for the unspecified value. A newer server may know more values."""
    if value not in enum.values():
        return str(value)
    return enum.Name(value).removeprefix(_prefix(enum)).lower() if value else None


def as_bytes(value: object, what: str, wanted: str = "bytes") -> bytes:
    """Protobuf would take None for empty bytes, and the server would then judge those."""
    if not isinstance(value, bytes | bytearray | memoryview):
        raise TypeError(f"{what} must be {wanted}, not {type(value).__name__}")
    return bytes(value)


def input_field(message: types.Message) -> dict[str, Any]:
    if isinstance(message, types.Digest):
        return {"digest": as_bytes(message.value, "a digest")}
    return {"message": as_bytes(message, "a message", "bytes or a Digest")}


def input_size(field: dict[str, Any]) -> int:
    (value,) = field.values()
    return len(value)


def _is_private(data: bytes, layers: int = 2) -> bool:
    """Also inside so many layers of hex or base64, which may stand in other text."""
    text = data.replace(b"\0", b"")  # It may be UTF-16.
    if _PRIVATE_KEY.search(data) or b"PRIVATE KEY-----" in text:
        return True
    if layers == 0 or b"-----BEGIN" in text:
        return False
    return any(
        _is_private(_decoded(word), layers - 1) for word in re.findall(rb"[\w+/-]{40,}", text)
    )


def _decoded(word: bytes) -> bytes:
    word = word[: len(word) // 4 * 4]
    with suppress(ValueError):
        return bytes.fromhex(word.decode())
    return urlsafe_b64decode(word)


def _unless_private(data: bytes) -> bytes:
    """A private key that is given by mistake must go nowhere."""
    if _is_private(data):
        raise InvalidArgumentError("this is a private key where a public key or a name belongs")
    return data


def key_name(name: str) -> str:
    _unless_private(name.encode(errors="replace"))
    return name


def stored_key(key: str | types.Key | None, name_field: str = "key_name") -> dict[str, Any]:
    """The fields that name a key, and pin it if it comes with its SKI."""
    if isinstance(key, types.Key):
        return {name_field: key.name, "ski": key.ski}
    return {name_field: key and key_name(key)}


def public_key(key: types.PublicKey) -> common_pb2.PublicKey:
    if isinstance(key, types.Point):
        return common_pb2.PublicKey(data=_unless_private(key.data), curve=key.curve)
    if isinstance(key, EllipticCurvePublicKey):
        key = key.public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)
    if not isinstance(key, bytes):
        raise TypeError(
            f"a public key must be bytes, a Point or an EC key, not {type(key).__name__}"
        )
    return common_pb2.PublicKey(data=_unless_private(key))


def key_ref(key: str | types.PublicKey) -> bytes:
    """A serialised KeyRef."""
    is_short = isinstance(key, str | bytes) and len(key) <= 1024
    return _remembered_key_ref(key) if is_short else _key_ref(key)


def _key_ref(key: str | types.PublicKey) -> bytes:
    if isinstance(key, str):
        return bytes(common_pb2.KeyRef(name=key_name(key)).SerializeToString())
    return bytes(common_pb2.KeyRef(public_key=public_key(key)).SerializeToString())


# Converting takes longer than the server does for an item. Callers must not change the results.
_remembered_key_ref = lru_cache(1024)(_key_ref)


@lru_cache(64)
def sign_options(options: types.SignOptions) -> crypto_pb2.SignOptions:
    return crypto_pb2.SignOptions(
        hash=enum_value(common_pb2.Hash, options.hash),
        encoding=enum_value(common_pb2.SignatureEncoding, options.encoding),
        nonce_source=enum_value(common_pb2.NonceSource, options.nonce),
        low_s=options.low_s,
        sm2_id=options.sm2_id,
        sm2_id_is_empty=options.sm2_id_is_empty,
    )


@lru_cache(64)
def verify_options(options: types.VerifyOptions) -> crypto_pb2.VerifyOptions:
    return crypto_pb2.VerifyOptions(
        hash=enum_value(common_pb2.Hash, options.hash),
        encoding=enum_value(common_pb2.SignatureEncoding, options.encoding),
        require_low_s=options.require_low_s,
        sm2_id=options.sm2_id,
        sm2_id_is_empty=options.sm2_id_is_empty,
    )


def route(given: types.Route | bytes) -> bgpsec_pb2.Route:
    if not isinstance(given, types.Route):
        return bgpsec_pb2.Route(update=as_bytes(given, "a route", "bytes or a Route"))
    fields: dict[str, Any] = vars(given) | {"session": given.session and vars(given.session)}
    return bgpsec_pb2.Route(**fields)


def use(purpose: types.Purpose | None, asn: int) -> dict[str, Any]:
    name = purpose or ("bgpsec" if asn else None)
    return {"purpose": enum_value(keys_pb2.KeyPurpose, name), "asn": asn}


def server_info(info: crypto_pb2.GetServerInfoResponse) -> types.ServerInfo:
    curves = {curve.name: curve.security_bits for curve in info.curves}
    backend = info.curves[0].backend if curves else ""
    nonces = enum_name(common_pb2.NonceSource, info.nonce_source)
    return types.ServerInfo(info.version, curves, backend, nonces, info.nonce_reason)


def certificates(chain: bytes) -> bytes:
    return _unless_private(as_bytes(chain, "a chain"))


def _time(seconds: int) -> datetime | None:
    return datetime.fromtimestamp(seconds, UTC) if seconds else None


def _version(version: keys_pb2.KeyVersion) -> types.KeyVersion:
    return types.KeyVersion(
        version.ski,
        enum_name(keys_pb2.VersionState, version.state),
        version.public_key,
        _time(version.create_time),
        _time(version.activate_time),
        _time(version.retire_time),
        tuple(version.certificates),
        version.rpki == keys_pb2.RPKI_STATE_PRESENT if version.rpki else None,
        _time(version.ready_time),
    )


def key(stored: keys_pb2.Key) -> types.Key:
    return types.Key(
        stored.name,
        stored.curve,
        enum_name(keys_pb2.KeyPurpose, stored.purpose),
        stored.public_key,
        stored.ski,
        stored.asn,
        stored.disabled,
        tuple(map(_version, stored.versions)),
    )


def agreement(response: crypto_pb2.EcdhResponse, ski: bytes = b"") -> types.Agreement:
    """A batch has the SKI once."""
    return types.Agreement(
        response.shared_secret, response.ephemeral_public_key, ski or response.ski
    )


def router_key(found: bgpsec_pb2.RouterKey) -> types.RouterKey:
    return types.RouterKey(found.asn, found.ski, found.public_key)


def router_key_change(change: bgpsec_pb2.WatchRouterKeysResponse) -> types.RouterKeyChange:
    added, removed = ([*map(router_key, keys)] for keys in (change.added, change.removed))
    return types.RouterKeyChange(change.key_set_id, added, removed, change.revalidate_all)


def path_result(result: bgpsec_pb2.PathResult, key_set_id: bytes) -> types.PathResult:
    state = enum_name(bgpsec_pb2.PathState, result.state)
    fault = enum_name(bgpsec_pb2.PathFault, result.fault)
    return types.PathResult(
        state, fault, result.failing_as, result.detail, key_set_id, result.resets_session
    )
