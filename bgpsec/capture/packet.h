// The TCP segment in a captured packet.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "base/bytes.h"

namespace pathseal::bgpsec::capture {

// What comes before IP. The last three are Linux's cooked headers, and BSD's for loopback.
enum class Link { kRaw, kEthernet, kCooked, kCooked2, kLoopback };

struct Endpoint {
  ByteView address;
  uint16_t port = 0;
};

// It views its packet. Checksums are not checked, since a card that computes them comes after the
// capture.
struct Segment {
  static constexpr uint8_t kFin = 1, kSyn = 2, kReset = 4, kAck = 16;

  bool is_cut() const { return payload.size() < size; }

  Endpoint from, to;
  uint32_t sequence = 0, acknowledged = 0;
  uint8_t flags = 0;
  ByteView payload;  // As much as was captured.
  size_t size = 0;   // Of the payload that was sent.
};

struct Packet {
  bool is_known = false;  // It is IP or ARP, and so this link is likely the right one.
  std::optional<Segment> segment;
  bool is_icmp = false;  // It may quote a segment, which was not sent again.
};

Packet ParsePacket(Link link, ByteView bytes);

// For a dump in text, which does not name its link.
Packet ParsePacketOfAnyLink(ByteView bytes);

}  // namespace pathseal::bgpsec::capture
