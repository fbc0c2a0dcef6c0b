"""Keys, signatures and BGPsec paths made with OpenSSL (through `cryptography`), not Pathseal."""

import base64
import copy
import hashlib
import itertools
import json
import struct
from dataclasses import dataclass
from pathlib import Path

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import (
    Encoding,
    NoEncryption,
    PrivateFormat,
    PublicFormat,
    load_der_public_key,
)
from pathseal.v1 import bgpsec_pb2, common_pb2, keys_pb2

P = 2**256 - 2**224 + 2**192 + 2**96 - 1
N = ec.SECP256R1().group_order
SHA256 = hashes.SHA256()

_names = (f"key{i}" for i in itertools.count())


def verifies(spki: bytes, signature: bytes, message: bytes, algorithm=SHA256) -> bool:
    try:
        load_der_public_key(spki).verify(signature, message, ec.ECDSA(algorithm))
    except InvalidSignature:
        return False
    return True


class Key:
    """A random key pair, by default on P-256. A router's has an AS."""

    def __init__(self, asn: int = 0, curve=None, private=None) -> None:
        self.asn = asn
        self.private = private or ec.generate_private_key(curve or ec.SECP256R1())
        self.public = self.private.public_key()
        self.point = self.public.public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)
        self.spki = self.public.public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)
        self.pkcs8 = self.private.private_bytes(Encoding.DER, PrivateFormat.PKCS8, NoEncryption())
        self.pem = self.private.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
        self.scalar = self.private.private_numbers().private_value.to_bytes(32)
        self.ski = hashlib.sha1(self.point).digest()
        self.inline = common_pb2.PublicKey(data=self.spki)
        self.ref = common_pb2.KeyRef(public_key=self.inline)

    def for_as(self, asn: int) -> "Key":
        other = copy.copy(self)
        other.asn = asn
        return other

    def sign(self, message: bytes, algorithm=SHA256) -> bytes:
        return self.private.sign(message, ec.ECDSA(algorithm))

    def agree(self, spki: bytes) -> bytes:
        return self.private.exchange(ec.ECDH(), load_der_public_key(spki))

    def store(self, server, purpose: str = "SIGN") -> str:
        """Imports the private key under a new name, and returns that."""
        purpose = "KEY_PURPOSE_" + ("BGPSEC" if self.asn else purpose)
        request = keys_pb2.ImportKeyRequest(
            name=next(_names), data=self.pkcs8, purpose=purpose, asn=self.asn
        )
        return server.keys.ImportKey(request).name


def write_json(path: Path, content: dict) -> Path:
    """Replaces the file in one step, as validators do."""
    path.with_suffix(".new").write_text(json.dumps(content))
    return path.with_suffix(".new").replace(path)


def write_router_keys(path: Path, keys: list[Key]) -> Path:
    """In the layout of rpki-client, which StayRTR also reads."""
    entries = [
        {"asn": key.asn, "ski": key.ski.hex(), "pubkey": base64.b64encode(key.spki).decode()}
        for key in keys
    ]
    roas = [{"asn": 64496, "prefix": "192.0.2.0/24", "maxLength": 24}]
    return write_json(path, {"roas": roas, "bgpsec_keys": entries})


@dataclass(frozen=True)
class SignedPath:
    """A route with a BGPsec_PATH after RFC 8205, sections 3 and 4.2. Lists start at the origin."""

    afi: int = 1
    nlri: bytes = bytes([24, 192, 0, 2])
    hops: tuple[bytes, ...] = ()
    signatures: tuple[bytes, ...] = ()

    def to_be_signed(self, hop: bytes, target: int) -> bytes:
        hops = (*self.hops, hop)
        pairs = [
            signature + later for signature, later in zip(self.signatures, hops[1:], strict=True)
        ]
        suffix = struct.pack(">BHB", 1, self.afi, 1) + self.nlri
        return target.to_bytes(4) + b"".join(reversed(pairs)) + hops[0] + suffix

    def extended(self, key: Key, target: int, pcount=1, flags=0, signature=None) -> "SignedPath":
        hop = struct.pack(">BBI", pcount, flags, key.asn)
        signature = signature or key.sign(self.to_be_signed(hop, target))
        segment = key.ski + len(signature).to_bytes(2) + signature
        return SignedPath(self.afi, self.nlri, (*self.hops, hop), (*self.signatures, segment))

    def is_extended_by(self, value: bytes, key: Key, target: int, pcount=1, flags=0) -> bool:
        """Whether `value` is this path with one more hop, rightly signed."""
        start = 2 + 6 * (len(self.hops) + 1) + 3 + 22
        signature = value[start : start + int.from_bytes(value[start - 2 : start])]
        longer = self.extended(key, target, pcount, flags, signature)
        signed = self.to_be_signed(longer.hops[-1], target)
        return value == longer.value() and verifies(key.spki, signature, signed)

    def value(self) -> bytes:
        hops, block = b"".join(reversed(self.hops)), b"".join(reversed(self.signatures))
        return (len(hops) + 2).to_bytes(2) + hops + (len(block) + 3).to_bytes(2) + b"\1" + block

    def route(self, **more) -> bgpsec_pb2.Route:
        more |= {"bgpsec_path": self.value()} if self.hops else {"originate": True}
        return bgpsec_pb2.Route(afi=self.afi, nlri=self.nlri, **more)

    def update(self, path_id: bytes = b"") -> bytes:
        """A whole UPDATE with ORIGIN, MP_REACH_NLRI and the path."""
        next_hop = bytes(4 if self.afi == 1 else 16)
        reach = struct.pack(">HBB", self.afi, 1, len(next_hop)) + next_hop + b"\0"
        optional = [(14, reach + path_id + self.nlri), (33, self.value())]
        return update_of(
            b"\x40\1\1\0" + b"".join(struct.pack(">BBH", 0x90, t, len(v)) + v for t, v in optional)
        )


def update_of(attributes: bytes, nlri: bytes = b"") -> bytes:
    body = b"\0\0" + len(attributes).to_bytes(2) + attributes + nlri
    return b"\xff" * 16 + (19 + len(body)).to_bytes(2) + b"\2" + body
