"""The calls that verify. Nothing here waits."""

import logging
from typing import Any

from pathseal import _types as types
from pathseal import _wire as wire
from pathseal._calls import Call, Job, Lone
from pathseal._errors import Error, from_status
from pathseal.v1 import common_pb2, crypto_pb2

_MOST_KEYS_REPORTED = 1000


def _signed(row: types.Signed) -> tuple[Any, int]:
    """The item is a serialised KeyRef, and the fields of a VerifyItem."""
    if not 3 <= len(row) <= 4:
        raise ValueError("an item is a key, a message, a signature and perhaps options")
    ref, fields = wire.key_ref(row[0]), wire.input_field(row[1])
    size = len(ref) + wire.input_size(fields)
    fields["signature"] = wire.as_bytes(row[2], "a signature")
    if len(row) == 4:
        fields["options"] = wire.verify_options(row[3])
    return (ref, fields), size + len(fields["signature"])


def _request(items: list[Any], **common: Any) -> tuple[Any, list[bytes]]:
    """Gives its serialised keys too."""
    request = crypto_pb2.BatchVerifyRequest(**common)
    places: dict[bytes, int] = {}
    add = request.items.add
    for ref, fields in items:
        add(key_index=places.setdefault(ref, len(places)), **fields)
    request.keys.extend(map(common_pb2.KeyRef.FromString, places))
    return request, list(places)


def verify(
    key: str | types.PublicKey,
    message: types.Message,
    signature: bytes,
    options: types.VerifyOptions,
) -> Lone[bool]:
    common = wire.verify_options(options)
    item, size = _signed((key, message, signature))

    def alone() -> Call[bool]:
        ref = common_pb2.KeyRef.FromString(item[0])
        request = crypto_pb2.VerifyRequest(key=ref, options=common, **item[1])
        return Call("Verify", request, lambda response: bool(response.valid))

    return Lone(("Verify", options), item, size, alone, lambda: verify_many(options))


def verify_many(options: types.VerifyOptions) -> Job[bool]:
    common = wire.verify_options(options)

    def unpack(response: Any) -> list[bool | Error]:
        valid: list[bool | Error] = [each == crypto_pb2.VERDICT_VALID for each in response.verdicts]
        for error in response.errors:
            valid[error.index] = from_status(error.code, error.message)
        return valid

    def pack(items: list[Any], _: object) -> Call[list[bool | Error]]:
        return Call("BatchVerify", _request(items, options=common)[0], unpack)

    return Job(_signed, pack)


def judge_many(options: types.VerifyOptions) -> Job[types.Verdict]:
    """No item raises. One that cannot be sent stands in its batch as its verdict."""
    common, reported = wire.verify_options(options), set[int]()

    def report(key: object, cause: str) -> None:
        if hash(key) not in reported and len(reported) < _MOST_KEYS_REPORTED:
            reported.add(hash(key))
            logging.getLogger("pathseal").warning("a key cannot be used: %s", cause)

    def encode(row: types.Signed) -> tuple[Any, int]:
        try:
            wire.key_ref(row[0])
        except Error as error:
            report(row[0], str(error))
            return types.Verdict("error", str(error)), 0
        try:
            return _signed(row)
        except Error as error:
            return types.Verdict("error", str(error)), 0

    def pack(items: list[Any], _: object) -> Call[list[types.Verdict | Error]]:
        sent = [item for item in items if not isinstance(item, types.Verdict)]
        request, keys = _request(sent, options=common, explain=True)

        def unpack(response: Any) -> list[types.Verdict | Error]:
            for error in response.key_errors:
                report(keys[error.index], error.message)
            valid = [
                types.Verdict("valid", ski=ski) for ski in response.active_skis or [b""] * len(keys)
            ]
            verdicts = [
                valid[item.key_index]
                if each == crypto_pb2.VERDICT_VALID
                else types.Verdict("invalid")
                for item, each in zip(request.items, response.verdicts, strict=True)
            ]
            for other in response.other_versions:
                verdicts[other.index] = types.Verdict("valid", ski=other.ski)
            for each in response.rejections:
                is_malformed = (
                    response.verdicts[each.index] == crypto_pb2.VERDICT_MALFORMED_SIGNATURE
                )
                verdicts[each.index] = types.Verdict(
                    "malformed" if is_malformed else "invalid", each.detail
                )
            for error in response.errors:
                verdicts[error.index] = types.Verdict("error", error.message)
            answers = iter(verdicts)
            return [item if isinstance(item, types.Verdict) else next(answers) for item in items]

        return Call("BatchVerify", request, unpack)

    return Job(encode, pack)
