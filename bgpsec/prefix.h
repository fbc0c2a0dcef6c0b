// IPv4 and IPv6 prefixes, on the wire and as text.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/statusor.h"
#include "base/bytes.h"

namespace pathseal::bgpsec {

inline constexpr uint16_t kAfiIpv4 = 1;
inline constexpr uint16_t kAfiIpv6 = 2;
inline constexpr uint8_t kSafiUnicast = 1;
inline constexpr uint8_t kSafiMulticast = 2;

// Whether NLRI of this family are plain prefixes, which is all that BGPsec signs.
constexpr bool IsPrefixFamily(uint32_t afi, uint32_t safi) {
  return (afi == kAfiIpv4 || afi == kAfiIpv6) && (safi == kSafiUnicast || safi == kSafiMulticast);
}

constexpr size_t AddressSize(uint32_t afi) { return afi == kAfiIpv4 ? 4 : 16; }

// The bits past its length are always zero, as signatures need them (RFC 8205, section 4.2).
class Prefix {
 public:
  static constexpr size_t kMaxNlriSize = 17;

  Prefix() = default;  // 0.0.0.0/0.

  // `nlri` is exactly one length octet and prefix. Trailing bits are cleared.
  static absl::StatusOr<Prefix> FromNlri(uint32_t afi, uint32_t safi, ByteView nlri);

  // Takes the first prefix off a list of them, with its RFC 7911 identifier if `add_path`.
  static absl::StatusOr<Prefix> Consume(uint32_t afi, uint32_t safi, bool add_path, ByteView& list);

  // Takes "192.0.2.0/24" or "2001:db8::/32", as unicast. Refuses bits set past the length.
  static absl::StatusOr<Prefix> FromText(std::string_view text);

  std::string ToText() const;

  uint16_t afi() const { return afi_; }
  uint8_t safi() const { return safi_; }
  ByteView nlri() const { return {nlri_.data(), 1 + (size_t{nlri_[0]} + 7) / 8}; }
  size_t length() const { return nlri_[0]; }

  // Whether `other` is this prefix, or lies within it.
  bool Covers(const Prefix& other) const;

  bool operator==(const Prefix&) const = default;

  template <class State>
  friend State AbslHashValue(State state, const Prefix& prefix) {
    return State::combine(std::move(state), prefix.afi_, prefix.safi_, AsString(prefix.nlri()));
  }

 private:
  uint16_t afi_ = kAfiIpv4;
  uint8_t safi_ = kSafiUnicast;
  std::array<uint8_t, kMaxNlriSize> nlri_{};
};

// `address` has 4 or 16 bytes.
std::string AddressToText(ByteView address);

}  // namespace pathseal::bgpsec
