// The numbers of MRT (RFC 6396 and 8050).
#pragma once

#include <cstddef>
#include <cstdint>

namespace pathseal::bgpsec::mrt {

inline constexpr size_t kHeaderSize = 12;

enum RecordType : uint16_t {
  kOspfV2 = 11,
  kTableDump = 12,
  kTableDumpV2 = 13,
  kBgp4mp = 16,
  kBgp4mpEt = 17,
  kIsis = 32,
  kIsisEt = 33,
  kOspfV3 = 48,
  kOspfV3Et = 49,
};

enum TableDumpSubtype : uint16_t {
  kPeerIndexTable = 1,
  kRibIpv4Unicast = 2,  // Then IPv4 multicast, IPv6 unicast and IPv6 multicast.
  kRibGeneric = 6,
  kGeoPeerTable = 7,
  kRibIpv4UnicastAddPath = 8,  // Likewise.
  kRibGenericAddPath = 12,
};

enum Bgp4mpSubtype : uint16_t {
  kStateChange = 0,
  kMessage = 1,
  kMessageAs4 = 4,
  kStateChangeAs4 = 5,
  kMessageLocal = 6,
  kMessageAs4Local = 7,
  kMessageAddPath = 8,
  kMessageAs4AddPath = 9,
  kMessageLocalAddPath = 10,
  kMessageAs4LocalAddPath = 11,
};

}  // namespace pathseal::bgpsec::mrt
