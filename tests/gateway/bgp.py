"""BGP's messages, written from RFC 4271 and its extensions with no code of the product."""

import ipaddress
import struct
from dataclasses import dataclass, field

OPEN, UPDATE, NOTIFICATION, KEEPALIVE, ROUTE_REFRESH = range(1, 6)
ORIGIN, AS_PATH, NEXT_HOP, MED, LOCAL_PREF, COMMUNITIES = 1, 2, 3, 4, 5, 8
MP_REACH, MP_UNREACH, LARGE, BGPSEC_PATH = 14, 15, 32, 33

# Capabilities, as a code and a value.
IPV4, IPV6, REFRESH, EXTENDED = (1, b"\0\1\0\1"), (1, b"\0\2\0\1"), (2, b""), (6, b"")
RECEIVES, SENDS = ([(7, bytes([way, 0, afi])) for afi in (1, 2)] for way in (0, 8))
PLAIN = [IPV4, IPV6, REFRESH]
BGPSEC = PLAIN + RECEIVES + SENDS

HOPS = {1: ipaddress.ip_address("192.0.2.1").packed, 2: ipaddress.ip_address("2001:db8::1").packed}


def graceful(seconds=60, flags=0, forwarding=0x80):
    families = b"".join(struct.pack(">HBB", afi, 1, forwarding) for afi in (1, 2))
    return 64, (flags << 12 | seconds).to_bytes(2) + families


def message(kind, body=b""):
    return b"\xff" * 16 + struct.pack(">HB", 19 + len(body), kind) + body


def open_message(asn, capabilities, hold=90, identifier=None, four_bytes=True, version=4):
    listed = [*capabilities, *([(65, asn.to_bytes(4))] if four_bytes else [])]
    options = b"".join(bytes([2, 2 + len(v), code, len(v)]) + v for code, v in listed)
    short = asn if asn < 65536 else 23456
    fixed = struct.pack(
        ">BHHIB", version, short, hold, asn if identifier is None else identifier, len(options)
    )
    return message(OPEN, fixed + options)


class Open:
    def __init__(self, body):
        _, self.asn, self.hold, self.identifier = struct.unpack(">BHHI", body[:9])
        self.capabilities = {pair for _, value in _pairs(body[10:]) for pair in _pairs(value)}


def _pairs(data):
    while data:
        yield data[0], data[2 : 2 + data[1]]
        data = data[2 + data[1] :]


def nlri(prefix):
    """The family and the bytes."""
    network = ipaddress.ip_network(prefix)
    octets = network.network_address.packed[: (network.prefixlen + 7) // 8]
    return 1 if network.version == 4 else 2, bytes([network.prefixlen]) + octets


def _prefixes(afi, data):
    while data:
        size = 1 + (data[0] + 7) // 8
        address = data[1:size].ljust(len(HOPS[afi]), b"\0")
        yield f"{ipaddress.ip_address(address)}/{data[0]}"
        data = data[size:]


def attribute(flags, kind, value):
    return struct.pack(">BBH", flags | 0x10, kind, len(value)) + value


def large(*communities):
    return attribute(0xC0, LARGE, b"".join(struct.pack(">III", *each) for each in communities))


def segments(ases, kind=2):
    parts = [ases[at : at + 255] for at in range(0, len(ases), 255)]
    return b"".join(struct.pack(f">BB{len(part)}I", kind, len(part), *part) for part in parts)


def update(attributes=b"", announced=b"", withdrawn=b""):
    lengths = [len(part).to_bytes(2) + part for part in (withdrawn, attributes)]
    return message(UPDATE, b"".join(lengths) + announced)


def reach(afi, listed, next_hop=None):
    next_hop = next_hop or HOPS[afi]
    return attribute(
        0x80, MP_REACH, struct.pack(">HBB", afi, 1, len(next_hop)) + next_hop + b"\0" + listed
    )


def announce(prefixes, path, more=b"", next_hop=None, classic=True):
    """`prefixes` are of one family, between spaces. `path` is a list of ASes, or its bytes."""
    families, listed = zip(*map(nlri, prefixes.split()), strict=True)
    path = path if isinstance(path, bytes) else segments(path)
    common = attribute(0x40, ORIGIN, b"\0") + attribute(0x40, AS_PATH, path) + more
    if families[0] == 1 and classic:
        return update(common + attribute(0x40, NEXT_HOP, next_hop or HOPS[1]), b"".join(listed))
    return update(reach(families[0], b"".join(listed), next_hop) + common)


def announce_signed(path, more=b"", value=None):
    signed = attribute(0x80, BGPSEC_PATH, value or path.value())
    return update(reach(path.afi, path.nlri) + attribute(0x40, ORIGIN, b"\0") + more + signed)


def withdraw(prefix):
    afi, listed = nlri(prefix)
    if afi == 1:
        return update(withdrawn=listed)
    return update(attribute(0x80, MP_UNREACH, b"\0\2\1" + listed))


END_OF_RIB = {1: update(), 2: update(attribute(0x80, MP_UNREACH, b"\0\2\1"))}


@dataclass
class Update:
    raw: bytes
    attributes: dict[int, bytes] = field(default_factory=dict)
    flags: dict[int, int] = field(default_factory=dict)

    def __post_init__(self):
        body = self.raw[19:]
        at = 4 + int.from_bytes(body[:2])
        self.withdrawn = list(_prefixes(1, body[2 : at - 2]))
        end = at + int.from_bytes(body[at - 2 : at])
        while at < end:
            start = at + (4 if body[at] & 0x10 else 3)
            stop = start + int.from_bytes(body[at + 2 : start])
            assert body[at + 1] not in self.attributes and stop <= end
            self.flags[body[at + 1]], self.attributes[body[at + 1]] = body[at], body[start:stop]
            at = stop
        self.announced, self.next_hop = (
            list(_prefixes(1, body[end:])),
            self.attributes.get(NEXT_HOP),
        )
        if value := self.attributes.get(MP_REACH):
            self.next_hop = value[4 : 4 + value[3]]
            self.announced += _prefixes(value[1], value[5 + value[3] :])
        if value := self.attributes.get(MP_UNREACH):
            self.withdrawn += _prefixes(value[1], value[3:])

    @property
    def ases(self):
        ases, rest = [], self.attributes[AS_PATH]
        while rest:
            ases += struct.unpack_from(f">{rest[1]}I", rest, 2)
            rest = rest[2 + 4 * rest[1] :]
        return ases

    @property
    def large(self):
        return list(struct.iter_unpack(">III", self.attributes.get(LARGE, b"")))
