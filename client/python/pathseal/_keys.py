"""The calls that manage keys. Nothing here waits."""

from collections.abc import Sequence

from pathseal import _types as types
from pathseal import _wire as wire
from pathseal._calls import Call
from pathseal.v1 import keys_pb2


def create_key(name: str, curve: str, purpose: types.Purpose | None, asn: int) -> Call[types.Key]:
    request = keys_pb2.CreateKeyRequest(name=name, curve=curve, **wire.use(purpose, asn))
    return Call("CreateKey", request, wire.key)


def import_key(name: str, data: bytes, purpose: types.Purpose | None, asn: int) -> Call[types.Key]:
    request = keys_pb2.ImportKeyRequest(name=name, data=data, **wire.use(purpose, asn))
    return Call("ImportKey", request, wire.key)


def get_key(name: str) -> Call[types.Key]:
    return Call("GetKey", keys_pb2.GetKeyRequest(name=wire.key_name(name)), wire.key)


def delete_key(name: str, ski: bytes, other_skis: Sequence[bytes]) -> Call[None]:
    request = keys_pb2.DeleteKeyRequest(name=name, ski=ski, other_skis=other_skis)
    return Call("DeleteKey", request, lambda _: None)


def create_csr(
    name: str | types.Key, router_id: int | None, subject: str, alternative_names: Sequence[str]
) -> Call[bytes]:
    if isinstance(alternative_names, str):
        raise TypeError("alternative_names must be a list of names, not one str")
    if router_id is None and not subject and not alternative_names:
        raise TypeError("give a router_id, a subject or alternative_names")
    request = keys_pb2.CreateCsrRequest(
        router_id=router_id,
        subject=subject,
        alternative_names=alternative_names,
        **wire.stored_key(name, "name"),
    )
    return Call("CreateCsr", request, lambda response: bytes(response.csr))


def rotate_key(name: str, data: bytes | None, stage: bool) -> Call[types.Key]:
    return Call("RotateKey", keys_pb2.RotateKeyRequest(name=name, data=data, stage=stage), wire.key)


def activate_key(name: str, ski: bytes, force: bool) -> Call[types.Key]:
    return Call(
        "ActivateKey", keys_pb2.ActivateKeyRequest(name=name, ski=ski, force=force), wire.key
    )


def retire_key(name: str, ski: bytes) -> Call[types.Key]:
    return Call("RetireKey", keys_pb2.RetireKeyRequest(name=name, ski=ski), wire.key)


def disable_key(name: str) -> Call[types.Key]:
    return Call("DisableKey", keys_pb2.DisableKeyRequest(name=name), wire.key)


def enable_key(name: str) -> Call[types.Key]:
    return Call("EnableKey", keys_pb2.EnableKeyRequest(name=name), wire.key)


def set_certificates(name: str, chain: bytes) -> Call[types.Key]:
    request = keys_pb2.SetCertificatesRequest(name=name, chain=wire.certificates(chain))
    return Call("SetCertificates", request, wire.key)


def page_of_keys(token: str) -> Call[tuple[list[types.Key], str]]:
    """Gives the next page's token too, which is empty after the last."""
    request = keys_pb2.ListKeysRequest(page_token=token)
    return Call(
        "ListKeys", request, lambda page: ([*map(wire.key, page.keys)], page.next_page_token)
    )
