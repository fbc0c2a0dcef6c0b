"""The client of the Pathseal service. `Client` has every call, and so has `AsyncClient`."""

from pathseal._async_client import AsyncClient
from pathseal._client import Client
from pathseal._errors import (
    AlreadyExistsError,
    DataLossError,
    DeadlineExceededError,
    Error,
    FailedPreconditionError,
    InvalidArgumentError,
    NotFoundError,
    PermissionDeniedError,
    ResourceExhaustedError,
    UnavailableError,
)
from pathseal._private_key import PrivateKey
from pathseal._types import (
    Agreement,
    Digest,
    Key,
    PathResult,
    Point,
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

__all__ = [
    "Agreement",
    "AlreadyExistsError",
    "AsyncClient",
    "Client",
    "DataLossError",
    "DeadlineExceededError",
    "Digest",
    "Error",
    "FailedPreconditionError",
    "InvalidArgumentError",
    "Key",
    "NotFoundError",
    "PathResult",
    "PermissionDeniedError",
    "Point",
    "PrivateKey",
    "ResourceExhaustedError",
    "Route",
    "RouterKey",
    "RouterKeyChange",
    "ServerInfo",
    "Session",
    "SignOptions",
    "Target",
    "Tls",
    "UnavailableError",
    "VerifyOptions",
]
