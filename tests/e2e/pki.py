"""A certificate authority for tests."""

import datetime
import ipaddress
import json
from pathlib import Path

import grpc
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat


def _general_name(name: str) -> x509.GeneralName:
    if name.replace(".", "").isdigit():
        return x509.IPAddress(ipaddress.ip_address(name))
    return x509.UniformResourceIdentifier(name) if ":" in name else x509.DNSName(name)


class Certificate:
    """For DNS and URI names, and IPv4 addresses. Without an issuer it is an authority."""

    def __init__(
        self, issuer=None, *names: str, common_name="", days=1, is_authority=False
    ) -> None:
        self.private = ec.generate_private_key(ec.SECP256R1())
        serial = x509.random_serial_number()
        self.subject = x509.Name.from_rfc4514_string(f"CN={common_name or serial}")
        end = datetime.datetime.now(datetime.UTC) + datetime.timedelta(days)
        builder = x509.CertificateBuilder(
            (issuer or self).subject,
            self.subject,
            self.private.public_key(),
            serial,
            end - datetime.timedelta(30),
            end,
        ).add_extension(x509.BasicConstraints(issuer is None or is_authority, None), critical=True)
        if names:
            kinds = [_general_name(name) for name in names]
            builder = builder.add_extension(x509.SubjectAlternativeName(kinds), critical=False)
        self.x509 = builder.sign((issuer or self).private, hashes.SHA256())
        self.pem = self.x509.public_bytes(Encoding.PEM)
        self.key = self.private.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())

    def trusted_by(self, client: "Certificate | None" = None) -> grpc.ChannelCredentials:
        return grpc.ssl_channel_credentials(self.pem, *([client.key, client.pem] if client else []))


def grant(identity: str, operations: str, *keys: str) -> dict:
    return {"identities": [identity], "operations": operations.split(), "keys": keys}


def policy(*grants: dict) -> bytes:
    return json.dumps({"grants": grants}).encode()


def tls_flags(folder: Path, authority: Certificate, *grants: dict) -> list:
    """Each file is named after its flag. The server is "localhost"."""
    server = Certificate(authority, "localhost")
    files = {
        "tls-cert": server.pem,
        "tls-key": server.key,
        "client-ca": authority.pem,
        "policy": policy(*grants),
    }
    for name, content in files.items():
        (folder / name).write_bytes(content)
    return [word for name in files for word in (f"--{name}", folder / name)]
