"""Unsigned UPDATEs and MRT records, built from RFC 4271 and RFC 6396."""

import struct

from tests.e2e.oracle import SignedPath, update_of

LOCAL = 64500


def unsigned(*asns, segment=2):
    as_path = struct.pack(f">BB{len(asns)}I", segment, len(asns), *asns)
    attributes = b"\x40\1\1\0\x40\3\4\xc0\0\2\1" + struct.pack(">BBB", 0x40, 2, len(as_path))
    return update_of(attributes + as_path, bytes([24, 198, 51, 100]))


def mrt(type, subtype, body, time=1700000000):
    return struct.pack(">IHHI", time, type, subtype, len(body)) + body


def record(update, peer=64497, **more):
    """BGP4MP_MESSAGE_AS4."""
    return mrt(16, 4, struct.pack(">IIHH4B4x", peer, LOCAL, 0, 1, 192, 0, 2, 1) + update, **more)


def rib(path: SignedPath, peer):
    """A TABLE_DUMP_V2 with one IPv6 route twice: MP_REACH_NLRI abbreviated, and whole."""
    next_hop = b"\x10" + bytes(16)
    entries = b""
    for reach in [next_hop, b"\0\2\1" + next_hop + b"\0" + path.nlri]:
        attributes = b"\x40\1\1\0"
        for type, value in [(14, reach), (33, path.value())]:
            attributes += struct.pack(">BBH", 0x90, type, len(value)) + value
        entries += struct.pack(">6xH", len(attributes)) + attributes
    peers = mrt(13, 1, struct.pack(">6xHB8xI", 1, 2, peer))
    return peers + mrt(13, 4, bytes(4) + path.nlri + b"\0\2" + entries)
