"""A host of SRxCryptoAPI. Its structures are packed by offset, apart from the plug-in's header."""

import ctypes
import struct

from tests.e2e.oracle import Key, SignedPath
from tests.plugins.hosts import SRX

LOCAL, PEER = 64500, 64511


class Host:
    def __init__(self, init_value: str = "") -> None:
        self.library = ctypes.CDLL(SRX)
        self._kept = []
        status = ctypes.c_uint32()
        self.library.release(None)
        self.started = self.library.init(init_value.encode(), 3, ctypes.byref(status)), status.value

    def _keep(self, content: bytes) -> ctypes.Array:
        self._kept.append(ctypes.create_string_buffer(content))
        return self._kept[-1]

    def _address(self, content: bytes) -> int:
        return ctypes.addressof(self._keep(content))

    def _key(self, key: Key, data: bytes) -> ctypes.Array:
        tail = struct.pack("<HQ", len(data), self._address(data))
        return self._keep(b"\1" + key.asn.to_bytes(4) + key.ski + tail)

    def _prefix(self, path: SignedPath) -> int:
        return self._address((path.afi.to_bytes(2) + b"\1" + path.nlri).ljust(20, b"\0"))

    def trust(self, key: Key) -> None:
        assert self.library.registerPublicKey(self._key(key, key.spki), 1, None) & 0xFF == 1

    def hold(self, key: Key) -> None:
        assert self.library.registerPrivateKey(self._key(key, key.pkcs8), None) & 0xFF == 1

    def validate(self, path: SignedPath) -> tuple[int, int]:
        """The result and the status. It leaves the hash message in `hashed`."""
        value = path.value()
        attribute = self._address(b"\x90\x21" + len(value).to_bytes(2) + value)
        data = self._keep(
            LOCAL.to_bytes(4) + struct.pack("<IQQQQ", 0, attribute, self._prefix(path), 0, 0)
        )
        result = self.library.validate(data)
        status, self.hashed = struct.unpack_from("<4xI16xQ", data)
        return result, status

    def sign(self, path: SignedPath, key: Key, pcount=1, flags=0) -> bytes | int:
        """The signature for PEER, or else the status."""
        self.hashed = 0
        if path.hops:
            self.validate(path)
        segment = self._address(struct.pack(">BBI", pcount, flags, key.asn))
        rest = segment, self._prefix(path), self._address(key.ski), 1, 0, self.hashed, 0
        data = self._keep(PEER.to_bytes(4) + struct.pack("<4xQQ8xQB3xIQQ", *rest))
        result = self.library.sign(1, self._keep(struct.pack("<Q", ctypes.addressof(data))))
        status, made = struct.unpack_from("<44xI8xQ", data)
        assert result == (status == 0)
        if status:
            return status
        size, der = struct.unpack("<22xHQ", ctypes.string_at(made, 32))
        return ctypes.string_at(der, size)

    def signs_well(self, path: SignedPath, key: Key, *more: int) -> bool:
        signature = self.sign(path, key, *more)
        assert isinstance(signature, bytes), hex(signature)
        value = path.extended(key, PEER, *more, signature=signature).value()
        return path.is_extended_by(value, key, PEER, *more)
