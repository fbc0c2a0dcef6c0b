"""JWKs and tokens, built from RFC 7515 and 7518."""

import base64
import json

from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.asymmetric.utils import decode_dss_signature

# Each algorithm's curve, that curve's name, and its hash.
ALGORITHMS = {
    "ES256": (ec.SECP256R1(), "P-256", hashes.SHA256()),
    "ES384": (ec.SECP384R1(), "P-384", hashes.SHA384()),
    "ES512": (ec.SECP521R1(), "P-521", hashes.SHA512()),
    "ES256K": (ec.SECP256K1(), "secp256k1", hashes.SHA256()),
}


def url(data):
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def raw(signature, width=32):
    return b"".join(half.to_bytes(width) for half in decode_dss_signature(signature))


class Issuer:
    def __init__(self, alg="ES256", kid=None):
        curve, name, self.hash = ALGORITHMS[alg]
        self.private, self.width = ec.generate_private_key(curve), (curve.key_size + 7) // 8
        self.header = {"alg": alg} | ({"kid": kid} if kid else {})
        numbers = self.private.public_key().public_numbers()
        self.jwk = {"kty": "EC", "crv": name} | ({"kid": kid} if kid else {})
        self.jwk |= {each: url(getattr(numbers, each).to_bytes(self.width)) for each in "xy"}

    def token(self, header=None, **changes):
        header = header or json.dumps(
            {k: v for k, v in (self.header | changes).items() if v is not None}
        )
        signed = url(header.encode()) + "." + url(b'{"exp": 1}')
        signature = self.private.sign(signed.encode(), ec.ECDSA(self.hash))
        return f"{signed}.{url(raw(signature, self.width))}"
