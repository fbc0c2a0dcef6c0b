"""The bound on router keys, on a server capped at 1 GiB."""

import datetime
import resource

from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding

from tests.e2e.harness import refusal, serve, wait_for
from tests.e2e.oracle import SHA256, Key

WIDEST, MOST = 65_536, 1_200_000


def cap_memory():
    resource.setrlimit(resource.RLIMIT_DATA, (1 << 30,) * 2)


def der(tag, content):
    return bytes([tag, len(content)]) + content


def certificates(ases):
    """PEM of router certificates for so many ASes, all with one new key."""
    key, name, now = Key(), x509.Name.from_rfc4514_string("CN=r"), datetime.datetime.now()
    day, pem = datetime.timedelta(2), b""
    for first in range(1 << 24, (1 << 24) + ases, WIDEST):
        last = min(first + WIDEST, (1 << 24) + ases) - 1
        span = der(0x30, der(2, first.to_bytes(4)) + der(2, last.to_bytes(4)))
        resources = der(0x30, der(0xA0, der(0x30, span)))  # RFC 3779.
        extension = x509.UnrecognizedExtension(
            x509.ObjectIdentifier("1.3.6.1.5.5.7.1.8"), resources
        )
        usage = x509.ExtendedKeyUsage([x509.ObjectIdentifier("1.3.6.1.5.5.7.3.30")])
        builder = x509.CertificateBuilder(name, name, key.public, 1, now - day, now + day)
        builder = builder.add_extension(extension, True).add_extension(usage, False)
        pem += builder.sign(key.private, SHA256).public_bytes(Encoding.PEM)
    return pem


def test_the_most_keys_reload_and_more_are_refused(tmp_path):
    file, new = tmp_path / "keys.pem", tmp_path / "new"
    file.write_bytes(certificates(300 * WIDEST))
    assert "the limit is 1,200,000" in refusal("--router-keys", file, preexec_fn=cap_memory)

    file.write_bytes(certificates(MOST))
    with serve("--router-keys", file, preexec_fn=cap_memory) as server:
        new.write_bytes(certificates(MOST - 1))
        new.replace(file)
        wait_for(lambda: server.metric("pathseal_router_keys") == MOST - 1, "the reload")
        new.write_bytes(certificates(MOST + 1))
        new.replace(file)
        wait_for(lambda: "the limit is 1,200,000" in server.log(), "the refusal")
        assert server.metric("pathseal_router_keys") == MOST - 1
