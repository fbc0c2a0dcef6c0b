"""What the client takes and returns. proto/pathseal/v1 says more about each field."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Literal

from cryptography.hazmat.primitives.asymmetric.ec import EllipticCurvePublicKey

Hash = Literal["sha1", "sha224", "sha256", "sha384", "sha512", "sm3", "none"]
Encoding = Literal["der", "p1363"]
Nonce = Literal["pooled", "hedged", "deterministic"]
Purpose = Literal["sign", "ecdh", "bgpsec", "verify"]
VersionState = Literal["active", "staged", "previous", "retired"]
PathState = Literal["valid", "not_valid", "unsigned", "malformed", "no_route"]


@dataclass(frozen=True)
class Tls:
    """PEM files. Without a certificate and its key, a client can only verify."""

    server_ca: str | Path
    certificate: str | Path | None = None
    key: str | Path | None = None
    server_name: str | None = None  # To expect in the server's certificate, if not the address's.


@dataclass(frozen=True)
class Digest:
    """Stands for a message that is hashed already."""

    value: bytes


@dataclass(frozen=True)
class Point:
    """A public key as a bare SEC 1 point."""

    data: bytes
    curve: str


Message = bytes | Digest
# Bytes are a SubjectPublicKeyInfo or a certificate, in DER or PEM.
PublicKey = bytes | Point | EllipticCurvePublicKey


@dataclass(frozen=True)
class SignOptions:
    hash: Hash | None = None  # By default the curve's.
    encoding: Encoding = "der"
    nonce: Nonce | None = None
    low_s: bool = False
    sm2_id: bytes = b""  # Empty stands for the standard's default, unless the next is set.
    sm2_id_is_empty: bool = False


@dataclass(frozen=True)
class VerifyOptions:
    hash: Hash | None = None
    encoding: Encoding = "der"
    require_low_s: bool = False
    sm2_id: bytes = b""  # Empty stands for the standard's default, unless the next is set.
    sm2_id_is_empty: bool = False


# A key, a message and a signature, and perhaps options in place of the call's.
Signed = (
    tuple[str | PublicKey, Message, bytes] | tuple[str | PublicKey, Message, bytes, VerifyOptions]
)


@dataclass(frozen=True)
class Verdict:
    """True only if the signature is valid. With "error", the item could not be judged."""

    state: Literal["valid", "invalid", "malformed", "error"]
    detail: str = ""
    ski: bytes = b""  # If it is valid under a stored key: the version that signed.

    def __bool__(self) -> bool:
        return self.state == "valid"


@dataclass(frozen=True)
class KeyVersion:
    ski: bytes
    state: VersionState
    public_key: bytes
    created: datetime | None
    activated: datetime | None
    retired: datetime | None
    certificates: tuple[bytes, ...]  # In DER, its own first.
    in_rpki: bool | None  # None unless it is a BGPsec key, and the server has router keys.
    ready: datetime | None  # The end of its staging period.


@dataclass(frozen=True)
class Key:
    """All that is public about a stored key. It stands for one version, at first the active one."""

    name: str
    curve: str
    purpose: Purpose
    public_key: bytes  # A SubjectPublicKeyInfo in DER.
    ski: bytes
    asn: int
    disabled: bool = field(default=False, compare=False)
    versions: tuple[KeyVersion, ...] = field(default=(), compare=False)  # The oldest first.

    def version(self, which: bytes | Literal["active", "staged"]) -> "Key":
        """The same key, standing for the version with that SKI or state."""
        for each in self.versions:
            if which in (each.ski, each.state):
                return replace(self, public_key=each.public_key, ski=each.ski)
        raise KeyError(which)


@dataclass(frozen=True)
class Agreement:
    shared_secret: bytes = field(repr=False)  # The raw x coordinate: pass it through a KDF.
    ephemeral_public_key: bytes  # To send to the peer, if no key was named.
    ski: bytes = b""  # The version of a stored key.


@dataclass(frozen=True)
class ServerInfo:
    version: str
    curves: dict[str, int]  # Bits of security, by name.
    backend: str
    nonces: Nonce  # What requests get that do not choose.
    nonces_because: str


@dataclass(frozen=True)
class Session:
    """The BGP session that routes came in on."""

    local_as: int
    peer_as: int = 0
    allow_pcount_zero: bool = False
    peer_in_confederation: bool = False
    confederation_id: int = 0
    skip_peer_check: bool = False
    allow_own_as: int = 0


@dataclass(frozen=True, kw_only=True)
class Route:
    """Either a whole `update`, or `afi`, `nlri` and `bgpsec_path`."""

    update: bytes = b""
    add_path: bool = False
    afi: int = 0
    safi: int = 0
    nlri: bytes = b""
    bgpsec_path: bytes = b""
    originate: bool = False  # In signing: the route starts here.
    session: Session | None = None  # In validation: in place of the call's.


@dataclass(frozen=True)
class Target:
    """A peer that gets a signed route."""

    asn: int
    pcount: int = 1
    in_confederation: bool = False


@dataclass(frozen=True)
class PathResult:
    """True just when the path is valid."""

    state: PathState
    fault: Literal["bad_signature", "key_not_found"] | None
    failing_as: int
    detail: str
    key_set_id: bytes
    resets_session: bool = False

    def __bool__(self) -> bool:
        return self.state == "valid"


@dataclass(frozen=True)
class RouterKey:
    asn: int
    ski: bytes
    public_key: bytes


@dataclass(frozen=True)
class RouterKeyChange:
    key_set_id: bytes
    added: list[RouterKey]
    removed: list[RouterKey]
    revalidate_all: bool  # Too much changed to list.
