"""The `openssl` command, for the curves that `cryptography` lacks."""

import subprocess
import tempfile
from pathlib import Path

from tests.e2e.harness import program

SM2_DEFAULT_ID = b"1234567812345678"
# OpenSSL has no name for this curve.
CURVE2251 = b"""
asn1 = SEQUENCE:curve
[curve]
version = INTEGER:1
field = SEQUENCE:field
equation = SEQUENCE:equation
base = FORMAT:HEX,OCTETSTRING:04\
06ad0278d8686f4ba4250b2de565f0a373aa54d9a154abefacb90dc03501d57c\
050b1d29dad5616363249f477b05a1592ba16045be1a9f218180c5150abe8573
order = INTEGER:0x1fffffffffffffffffffffffffffffff3e3aa131a2e1a8200bef3b9abb767e1
cofactor = INTEGER:4
[field]
type = OID:characteristic-two-field
polynomial = SEQUENCE:polynomial
[polynomial]
degree = INTEGER:251
basis = OID:ppBasis
terms = SEQUENCE:terms
[terms]
k1 = INTEGER:2
k2 = INTEGER:4
k3 = INTEGER:7
[equation]
a = FORMAT:HEX,OCTETSTRING:00
b = FORMAT:HEX,OCTETSTRING:2387
"""


def openssl(*arguments, stdin=b"", **files: bytes) -> bytes:
    """Each keyword is the name of a file that holds those bytes."""
    with tempfile.TemporaryDirectory() as folder:
        for name, content in files.items():
            Path(folder, name).write_bytes(content)
        command = [program("openssl"), *arguments]
        return subprocess.run(
            command, input=stdin, cwd=folder, capture_output=True, check=True
        ).stdout


def default_hash(curve: str) -> str:
    if curve == "SM2":
        return "sm3"
    return {"384": "sha384", "409": "sha384", "521": "sha512", "571": "sha512"}.get(
        curve.removeprefix("sect").removeprefix("P-")[:3], "sha256"
    )


def _options(curve: str, sm2_id: bytes) -> list[str]:
    identity = ["-sigopt", f"hexdistid:{sm2_id.hex()}"] if curve == "SM2" else []
    return ["dgst", f"-{default_hash(curve)}", *identity]


def verifies(curve: str, spki: bytes, signature: bytes, message: bytes, sm2_id=SM2_DEFAULT_ID):
    arguments = [*_options(curve, sm2_id), "-verify", "key", "-signature", "signature"]
    try:
        openssl(*arguments, stdin=message, key=spki, signature=signature)
    except subprocess.CalledProcessError as error:
        if b"Verification failure" not in error.stdout:
            raise
        return False
    return True


class OpenSslKey:
    def __init__(self, curve: str) -> None:
        self.curve = curve
        if curve == "CURVE2251":
            parameters = openssl(
                "asn1parse", "-genconf", "curve", "-noout", "-out", "/dev/stdout", curve=CURVE2251
            )
            self.pem = openssl("ecparam", "-inform", "DER", "-genkey", "-noout", stdin=parameters)
        else:
            self.pem = openssl("genpkey", "-algorithm", "EC", "-pkeyopt", f"group:{curve}")
        self.spki = openssl("pkey", "-pubout", "-outform", "DER", stdin=self.pem)

    def sign(self, message: bytes, sm2_id=SM2_DEFAULT_ID) -> bytes:
        return openssl(*_options(self.curve, sm2_id), "-sign", "key", stdin=message, key=self.pem)

    def agree(self, spki: bytes, cofactor=False) -> bytes:
        arguments = ["pkeyutl", "-derive", "-inkey", "key", "-peerkey", "peer"]
        arguments += ["-pkeyopt", f"ecdh_cofactor_mode:{cofactor:d}"]
        return openssl(*arguments, key=self.pem, peer=spki)
