"""A key that the server holds, as `cryptography` sees private keys."""

from typing import Any, NoReturn, Self

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.asymmetric.utils import Prehashed
from cryptography.hazmat.primitives.serialization import load_der_public_key

from pathseal import _calls as calls
from pathseal._merger import Merger
from pathseal._types import Digest, Hash, Key, SignOptions

_HASH_OF_SIZE: dict[int, Hash] = {
    20: "sha1",
    28: "sha224",
    32: "sha256",
    48: "sha384",
    64: "sha512",
}


class PrivateKey(ec.EllipticCurvePrivateKey):
    """Signs or agrees secrets, as its purpose allows. Get one from `Client.private_key`.

    It stands for one key: if another takes its name, calls raise `FailedPreconditionError`.
    """

    def __init__(self, merger: Merger, key: Key) -> None:
        public = load_der_public_key(key.public_key)
        if not isinstance(public, ec.EllipticCurvePublicKey):
            raise UnsupportedAlgorithm(f"cryptography has no ECDSA on {key.curve}")
        self._merger, self._key, self._public = merger, key, public

    def sign(self, data: Any, signature_algorithm: ec.EllipticCurveSignatureAlgorithm) -> bytes:
        if not isinstance(signature_algorithm, ec.ECDSA):
            raise UnsupportedAlgorithm("the signature algorithm must be ECDSA")
        algorithm, digest = signature_algorithm.algorithm, bytes(data)
        if not isinstance(algorithm, Prehashed):
            hasher = hashes.Hash(algorithm)
            hasher.update(digest)
            digest = hasher.finalize()
        # ECDSA sees only the digest, so any hash of that size stands for the caller's.
        if algorithm.digest_size not in _HASH_OF_SIZE:
            raise UnsupportedAlgorithm(f"the server signs no {algorithm.digest_size}-byte digest")
        options = SignOptions(
            _HASH_OF_SIZE[algorithm.digest_size],
            nonce="deterministic" if signature_algorithm.deterministic_signing else None,
        )
        return self._merger.call(calls.sign(self._key, Digest(digest), options))

    def exchange(self, algorithm: ec.ECDH, peer_public_key: ec.EllipticCurvePublicKey) -> bytes:
        return self._merger.call(calls.ecdh(self._key, peer_public_key, False)).shared_secret

    def public_key(self) -> ec.EllipticCurvePublicKey:
        return self._public

    @property
    def curve(self) -> ec.EllipticCurve:
        return self._public.curve

    @property
    def key_size(self) -> int:
        return self._public.key_size

    def private_numbers(self) -> NoReturn:
        raise UnsupportedAlgorithm(f"the private key {self._key.name!r} never leaves the server")

    def private_bytes(self, encoding: Any, format: Any, encryption_algorithm: Any) -> NoReturn:
        self.private_numbers()

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: dict[Any, Any]) -> Self:
        return self
