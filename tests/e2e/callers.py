"""A server under mutual TLS, and requests for any of its RPCs."""

from contextlib import contextmanager

from google.protobuf.message_factory import GetMessageClass
from pathseal.v1.keys_pb2 import CreateKeyRequest

from tests.e2e.harness import METHODS, Client, free_address, serve, status_of
from tests.e2e.pki import Certificate, tls_flags

AUTHORITY = Certificate()
ROUTER = Certificate(AUTHORITY, "r1.example")


@contextmanager
def tls_server(folder, *grants, flags=()):
    address = free_address()
    with serve("--listen", address, *tls_flags(folder, AUTHORITY, *grants), *flags) as server:
        server.connect = lambda client=None, trust=AUTHORITY: Client(
            address, trust.trusted_by(client), ssl_target_name_override="localhost"
        )
        server.address = address
        yield server


def tls_variables(folder):
    """With which a client is ROUTER to that server."""
    files = {"SERVER_CA": AUTHORITY.pem, "TLS_CERT": ROUTER.pem, "TLS_KEY": ROUTER.key}
    for name, content in files.items():
        (folder / name).write_bytes(content)
    paths = {f"PATHSEAL_{name}": str(folder / name) for name in files}
    return paths | {"PATHSEAL_SERVER_NAME": "localhost"}


def naming(method, key, **fields):
    """A request that names the key, if the method's can."""
    request = GetMessageClass(method.input_type)(
        **({"batch": fields} if method.client_streaming else fields)
    )
    inner = request.batch if method.client_streaming else request
    for field in {"key_name", "name"} & set(inner.DESCRIPTOR.fields_by_name):
        setattr(inner, field, key)
    return request.SerializeToString()


def create(server, *names):
    return [server.keys.CreateKey(CreateKeyRequest(name=name)) for name in names]


def uses_of_private_keys(server):
    """Stores a key of each purpose. Returns, by RPC, its key and a function that calls it."""
    signer, agreer, router = (
        server.keys.CreateKey(CreateKeyRequest(**each))
        for each in (
            {"name": "signer"},
            {"name": "agreer", "purpose": "KEY_PURPOSE_ECDH"},
            {"name": "router", "purpose": "KEY_PURPOSE_BGPSEC", "asn": 1},
        )
    )
    peer, route = {"data": signer.public_key}, {"afi": 1, "nlri": b"\0", "originate": True}
    items, paths = {"items": [{"message": b"m"}]}, {"routes": [route], "targets": [{"asn": 2}]}
    uses = {
        "Sign": (signer, {"message": b"m"}),
        "BatchSign": (signer, items),
        "StreamSign": (signer, items),
        "Ecdh": (agreer, {"peer": peer}),
        "BatchEcdh": (agreer, {"peers": [peer]}),
        "SignPaths": (router, paths),
        "StreamSignPaths": (router, paths),
        "CreateCsr": (router, {}),
    }

    def caller(method, key, fields):
        return lambda **more: status_of(server, method, naming(method, key.name, **fields, **more))

    return {name: (key, caller(METHODS[name], key, fields)) for name, (key, fields) in uses.items()}
