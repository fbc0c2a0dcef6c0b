"""TCP sessions as pcap files, built from the RFCs of IP and TCP, and tcpdump.org's link types."""

import struct
from dataclasses import dataclass, field

SYN, ACK = 2, 16
KEEPALIVE = b"\xff" * 16 + b"\0\x13\4"


def ether_type(packet):
    return b"\x08\0" if packet[0] >> 4 == 4 else b"\x86\xdd"


# Each link's number, and the header that it puts before an IP packet.
LINKS = {
    "ethernet": (1, lambda ip: bytes(12) + ether_type(ip)),
    "two vlans": (1, lambda ip: bytes(12) + b"\x88\xa8\0\1\x81\0\0\2" + ether_type(ip)),
    "cooked": (113, lambda ip: b"\0\0\0\1\0\6" + bytes(8) + ether_type(ip)),
    "cooked 2": (276, lambda ip: ether_type(ip) + bytes(6) + b"\0\1\0\6" + bytes(8)),
    "loopback": (0, lambda ip: (2 if ip[0] >> 4 == 4 else 30).to_bytes(4, "little")),
    "raw": (101, lambda ip: b""),
}


def open_message(asn, add_path=0, long_asns=True):
    """`add_path` is 1 to receive, 2 to send, or both, for IPv4."""
    capabilities = b"\x41\4" + asn.to_bytes(4) if long_asns else b"\2\0"
    capabilities += b"\x45\4\0\1\1" + bytes([add_path]) if add_path else b""
    body = struct.pack(">BHH4x", 4, asn if asn < 65536 else 23456, 90)
    body += bytes([len(capabilities) + 2, 2, len(capabilities)]) + capabilities
    return b"\xff" * 16 + (19 + len(body)).to_bytes(2) + b"\1" + body


@dataclass
class Connection:
    """Side 0 has `port`. Its numbers wrap early on."""

    version: int = 4
    port: int = 179
    sequence: list = field(default_factory=lambda: [2**32 - 100, 7000])

    def packet(self, side, payload=b"", flags=0):
        ports = [self.port, 40000][:: -1 if side else 1]
        numbers = [self.sequence[each] % 2**32 for each in (side, 1 - side)]
        tcp = struct.pack(">HHIIBBH4x", *ports, *numbers, 0x60, flags, 512) + b"\1" * 4 + payload
        self.sequence[side] += len(payload) + bool(flags & SYN)
        if self.version == 4:
            ends = bytes([192, 0, 2, 1 + side, 192, 0, 2, 2 - side])
            return struct.pack(">BBH4xBB2x", 0x45, 0, 20 + len(tcp), 1, 6) + ends + tcp
        ends = b"".join(b"\x20\1\x0d\xb8" + n.to_bytes(12) for n in (1 + side, 2 - side))
        options = b"\6\0\1\4\0\0\0\0"
        return struct.pack(">IHBB", 6 << 28, 8 + len(tcp), 60, 1) + ends + options + tcp

    def send(self, side, data, size=1400):
        return [self.packet(side, data[at : at + size]) for at in range(0, len(data), size)]

    def start(self, *opens):
        packets = [self.packet(1, flags=SYN), self.packet(0, flags=SYN | ACK)]
        return packets + [self.packet(side, each + KEEPALIVE) for side, each in enumerate(opens)]


def pcap_records(packets, link="ethernet", order="<", snap=262144):
    frames = [(LINKS[link][1](packet) + packet).ljust(70, b"\0") for packet in packets]
    return b"".join(
        struct.pack(f"{order}4I", 1700000000, 0, len(frame[:snap]), len(frame)) + frame[:snap]
        for frame in frames
    )


def pcap(packets, link="ethernet", order="<", snap=262144):
    header = struct.pack(f"{order}IHH8xII", 0xA1B2C3D4, 2, 4, snap, LINKS[link][0])
    return header + pcap_records(packets, link, order, snap)
