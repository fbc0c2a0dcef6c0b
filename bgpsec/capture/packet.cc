#include "bgpsec/capture/packet.h"

#include <algorithm>

#include "base/byte_reader.h"

namespace pathseal::bgpsec::capture {
namespace {

constexpr uint8_t kIcmp = 1, kTcpProtocol = 6, kIcmp6 = 58;

// `size` is what IP says follows its header; `bytes` may be fewer, or end in a frame's padding.
std::optional<Segment> ParseTcp(ByteView from, ByteView to, ByteView bytes, size_t size) {
  ByteReader reader(bytes.first(std::min(size, bytes.size())));
  Segment segment{.from = {from, reader.U16()},
                  .to = {to, reader.U16()},
                  .sequence = reader.U32(),
                  .acknowledged = reader.U32()};
  const size_t header = reader.U8() >> 4 << 2;
  segment.flags = reader.U8();
  if (!reader.ok() || header < 20 || header > size) return std::nullopt;
  reader.Bytes(header - 14);
  segment.payload = reader.rest();
  segment.size = size - header;
  return segment;
}

// In both versions, a length of 0 is a packet that the card will cut up later.
Packet ParseIpv4(ByteView bytes) {
  const size_t header = (bytes[0] & 15) << 2;
  if (header < 20 || bytes.size() < header) return {};
  const size_t size = LoadU16(&bytes[2]) == 0 ? bytes.size() : LoadU16(&bytes[2]);
  if (size < header) return {};
  // Later fragments are passed over, and show as a gap.
  if (bytes[9] != kTcpProtocol || (LoadU16(&bytes[6]) & 0x1fff) != 0)
    return {.is_known = true, .is_icmp = bytes[9] == kIcmp};
  return {true, ParseTcp(bytes.subspan(12, 4), bytes.subspan(16, 4), bytes.subspan(header),
                         size - header)};
}

Packet ParseIpv6(ByteView bytes) {
  constexpr size_t kHeader = 40;
  constexpr uint8_t kHopByHop = 0, kRouting = 43, kFragment = 44, kAuthentication = 51,
                    kOptions = 60;
  if (bytes.size() < kHeader) return {};
  const size_t size = LoadU16(&bytes[4]) == 0 ? bytes.size() : kHeader + LoadU16(&bytes[4]);
  size_t at = kHeader;
  for (uint8_t next = bytes[6]; next != kTcpProtocol;) {
    const bool has_more = at + 8 <= std::min(size, bytes.size());
    if (!has_more ||
        !(next == kHopByHop || next == kRouting || next == kOptions || next == kAuthentication ||
          (next == kFragment && LoadU16(&bytes[at + 2]) >> 3 == 0))) {
      return {.is_known = true, .is_icmp = next == kIcmp6};
    }
    const size_t length =
        next == kAuthentication ? 4 * (bytes[at + 1] + 2) : 8 * (bytes[at + 1] + 1);
    next = bytes[at];
    at += length;
  }
  if (at > std::min(size, bytes.size())) return {true};
  return {true,
          ParseTcp(bytes.subspan(8, 16), bytes.subspan(24, 16), bytes.subspan(at), size - at)};
}

Packet ParseIp(ByteView bytes) {
  const int version = bytes.empty() ? 0 : bytes[0] >> 4;
  return version == 4 ? ParseIpv4(bytes) : version == 6 ? ParseIpv6(bytes) : Packet();
}

Packet ParseEtherType(uint16_t type, ByteReader reader) {
  constexpr uint16_t kIpv4 = 0x0800, kArp = 0x0806, kIpv6 = 0x86dd, kMpls = 0x8847;
  constexpr uint16_t kVlan = 0x8100, kOuterVlan = 0x88a8, kOldOuterVlan = 0x9100;
  while (type == kVlan || type == kOuterVlan || type == kOldOuterVlan) type = reader.U32() & 0xffff;
  while (type == kMpls && reader.ok() && (reader.U32() & 0x100) == 0)
    continue;  // To the last label.
  return type == kIpv4 || type == kIpv6 || type == kMpls ? ParseIp(reader.rest())
                                                         : Packet{type == kArp};
}

}  // namespace

Packet ParsePacket(Link link, ByteView bytes) {
  ByteReader reader(bytes);
  if (link == Link::kRaw) return ParseIp(bytes);
  if (link == Link::kLoopback) {
    // An address family, in either byte order.
    const uint32_t family = reader.U32();
    return family != 0 && (family < 256 || (family & 0xffffff) == 0) ? ParseIp(reader.rest())
                                                                     : Packet();
  }
  reader.Bytes(link == Link::kEthernet ? 12 : link == Link::kCooked ? 14 : 0);
  const uint16_t type = reader.U16();
  reader.Bytes(link == Link::kCooked2 ? 18 : 0);
  return ParseEtherType(type, reader);
}

Packet ParsePacketOfAnyLink(ByteView bytes) {
  Packet best;
  for (const Link link :
       {Link::kEthernet, Link::kCooked, Link::kCooked2, Link::kLoopback, Link::kRaw}) {
    const Packet packet = ParsePacket(link, bytes);
    if (packet.segment) return packet;
    best.is_known |= packet.is_known;
    best.is_icmp |= packet.is_icmp;
  }
  return best;
}

}  // namespace pathseal::bgpsec::capture
