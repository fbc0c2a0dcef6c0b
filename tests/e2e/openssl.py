"""The `openssl` command, for the curves that `cryptography` lacks."""

import subprocess
import tempfile
from pathlib import Path

from tests.e2e.harness import program

SM2_DEFAULT_ID = b"1234567812345678"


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
    return {"SM2": "sm3", "P-384": "sha384", "P-521": "sha512"}.get(curve, "sha256")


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
        self.pem = openssl("genpkey", "-algorithm", "EC", "-pkeyopt", f"group:{curve}")
        self.spki = openssl("pkey", "-pubout", "-outform", "DER", stdin=self.pem)

    def sign(self, message: bytes, sm2_id=SM2_DEFAULT_ID) -> bytes:
        return openssl(*_options(self.curve, sm2_id), "-sign", "key", stdin=message, key=self.pem)

    def agree(self, spki: bytes) -> bytes:
        arguments = ["pkeyutl", "-derive", "-inkey", "key", "-peerkey", "peer"]
        return openssl(*arguments, key=self.pem, peer=spki)
