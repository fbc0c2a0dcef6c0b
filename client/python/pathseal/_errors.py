"""An exception for each status that the server gives."""

import grpc


class Error(Exception):
    """The message names the cause. For one item of many, `index` is its place in the input."""

    code = "UNKNOWN"
    index: int | None = None


class InvalidArgumentError(Error):
    """A bad key, name, digest, option or route."""

    code = "INVALID_ARGUMENT"


class NotFoundError(Error):
    """No key has that name."""

    code = "NOT_FOUND"


class AlreadyExistsError(Error):
    """A key has that name."""

    code = "ALREADY_EXISTS"


class FailedPreconditionError(Error):
    """A key of another purpose or SKI, a weak curve, read-only keys, or no router-key source."""

    code = "FAILED_PRECONDITION"


class PermissionDeniedError(Error):
    """The policy does not grant this."""

    code = "PERMISSION_DENIED"


class ResourceExhaustedError(Error):
    """The server is overloaded, or a message is too large."""

    code = "RESOURCE_EXHAUSTED"


class UnavailableError(Error):
    """No server answers, it has no live router keys, or its audit log cannot be written."""

    code = "UNAVAILABLE"


class DeadlineExceededError(Error):
    """No answer came within the client's timeout."""

    code = "DEADLINE_EXCEEDED"


class DataLossError(Error):
    """The key's file is damaged."""

    code = "DATA_LOSS"


_KINDS = {kind.code: kind for kind in Error.__subclasses__()}
_CODE_NAMES = {code.value[0]: code.name for code in grpc.StatusCode}


def from_status(number: int, message: str) -> Error:
    code = _CODE_NAMES.get(number, Error.code)
    error = _KINDS.get(code, Error)(message)
    error.code = code
    return error


def from_grpc(error: grpc.RpcError, address: str) -> Error:
    place = f"{address}: " if error.code() == grpc.StatusCode.UNAVAILABLE else ""
    return from_status(error.code().value[0], place + error.details())
