// The two address families that the gateway carries: IPv4 and IPv6 unicast.
#pragma once

#include <array>
#include <cstdint>

#include "bgpsec/prefix.h"

namespace pathseal::gateway {

inline constexpr std::array kAfis = {bgpsec::kAfiIpv4, bgpsec::kAfiIpv6};

constexpr bool IsCarried(uint32_t afi, uint32_t safi) {
  return safi == bgpsec::kSafiUnicast && bgpsec::IsPrefixFamily(afi, safi);
}

// Indexed by one of kAfis.
template <class T>
struct ByFamily {
  T& operator[](uint16_t afi) { return afi == bgpsec::kAfiIpv4 ? ipv4 : ipv6; }
  const T& operator[](uint16_t afi) const { return afi == bgpsec::kAfiIpv4 ? ipv4 : ipv6; }
  bool operator==(const ByFamily&) const = default;

  T ipv4{}, ipv6{};
};

using Families = ByFamily<bool>;

inline Families operator&(Families a, Families b) { return {a.ipv4 && b.ipv4, a.ipv6 && b.ipv6}; }

}  // namespace pathseal::gateway
