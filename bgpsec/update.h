// BGP UPDATE messages (RFC 4271, 4760, 7606, 7911 and 8654), as far as BGPsec needs them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/byte_reader.h"
#include "base/bytes.h"
#include "bgpsec/prefix.h"

namespace pathseal::bgpsec {

inline constexpr size_t kMarkerSize = 16;
inline constexpr size_t kMessageHeaderSize = 19;
inline constexpr size_t kEmptyUpdateSize = kMessageHeaderSize + 2 + 2;
inline constexpr size_t kMaxMessageSize = 65535;  // An extended message.
inline constexpr uint8_t kOpenMessage = 1, kUpdateMessage = 2;

enum AttributeType : uint8_t {
  kOrigin = 1,
  kAsPath = 2,
  kNextHop = 3,
  kMultiExitDisc = 4,
  kLocalPref = 5,
  kAtomicAggregate = 6,
  kAggregator = 7,
  kCommunities = 8,
  kOriginatorId = 9,
  kClusterList = 10,
  kMpReachNlri = 14,
  kMpUnreachNlri = 15,
  kExtendedCommunities = 16,
  kAs4Path = 17,
  kAs4Aggregator = 18,
  kIpv6ExtendedCommunities = 25,
  kMisprintedBgpsecPath = 30,  // Deprecated, but RFC 8608 prints its examples with it.
  kLargeCommunities = 32,
  kBgpsecPath = 33,
};

inline constexpr uint8_t kOptionalFlag = 0x80;
inline constexpr uint8_t kTransitiveFlag = 0x40;
inline constexpr uint8_t kExtendedLengthFlag = 0x10;

struct Attribute {
  uint8_t flags;
  uint8_t type;
  ByteView value;
};

// For a fault in an attribute of this type: DataLoss if routes are lost with it, and otherwise
// InvalidArgument.
absl::Status AttributeError(uint8_t type, std::string_view message);

// Check reader.ok() afterwards.
Attribute ReadAttribute(ByteReader& reader);

// Chooses the length's size itself. The value has at most 65,535 bytes.
void AppendAttribute(std::string& out, const Attribute& attribute);

// The values of the attributes that matter here.
struct Attributes {
  ByteView all;
  std::optional<ByteView> as_path, as4_path, next_hop, mp_reach, mp_unreach, bgpsec_path;
  bool has_misprinted_path = false;
};

// Checks the framing, and that MP_REACH_NLRI and MP_UNREACH_NLRI come once at most.
absl::StatusOr<Attributes> ParseAttributes(ByteView bytes);

// The value of MP_REACH_NLRI.
struct MpReach {
  // The same for the IPv4 prefixes that an UPDATE holds outside its attributes.
  static MpReach Classic(ByteView nlri, ByteView next_hop = {}) {
    return {kAfiIpv4, kSafiUnicast, next_hop, nlri};
  }

  uint16_t afi = 0;
  uint8_t safi = 0;
  ByteView next_hop;
  ByteView nlri;  // A list: see Prefix::Consume.
};

absl::StatusOr<MpReach> ParseMpReach(ByteView value);

// Views into one message.
struct Update {
  bool announces() const { return !nlri.empty() || !mp_reach.nlri.empty(); }
  MpReach classic_reach() const {
    return MpReach::Classic(nlri, attributes.next_hop.value_or(ByteView()));
  }

  // Without a next hop, and empty where the attribute is absent.
  absl::StatusOr<MpReach> mp_unreach() const;

  ByteView withdrawn;
  Attributes attributes;
  MpReach mp_reach;      // Empty where the attribute is absent.
  ByteView nlri;         // The IPv4 prefixes at the end of the message.
  absl::Status overrun;  // Of the last attribute. Those before it are known.
};

// Takes one whole message, marker included.
absl::StatusOr<Update> ParseUpdate(ByteView message);

// The same, but an overrun is no error, since the routes to withdraw may still be found.
absl::StatusOr<Update> SplitUpdate(ByteView message);

// An UPDATE that announces `prefix` in MP_REACH_NLRI, with `attributes` but their own
// MP_REACH_NLRI. An empty `next_hop` becomes zeros.
absl::StatusOr<std::string> BuildUpdate(const Prefix& prefix, ByteView next_hop,
                                        ByteView attributes);

// The same with just ORIGIN and `bgpsec_path`, the attribute's value.
absl::StatusOr<std::string> BuildSignedUpdate(const Prefix& prefix, ByteView next_hop,
                                              ByteView bgpsec_path);

// The longest `bgpsec_path` that an UPDATE for `prefix` can hold.
size_t MaxPathSize(const Prefix& prefix);

}  // namespace pathseal::bgpsec
