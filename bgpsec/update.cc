#include "bgpsec/update.h"

#include <algorithm>
#include <array>
#include <bitset>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/status.h"

namespace pathseal::bgpsec {
namespace {

constexpr size_t kMarkerSize = 16;
constexpr size_t kEmptyUpdateSize = kMessageHeaderSize + 2 + 2;
constexpr std::array<uint8_t, 1> kOriginIgp = {0};
constexpr uint8_t kOriginIncomplete = 2;

struct AttributeRule {
  std::string_view name;  // Empty for an attribute that is unknown here.
  uint8_t flags = 0;      // The optional and transitive bits.
  std::optional<size_t> size;
};

constexpr AttributeRule RuleFor(uint8_t type) {
  switch (type) {
    case kOrigin:
      return {"ORIGIN", kTransitiveFlag, 1};
    case kAsPath:
      return {"AS_PATH", kTransitiveFlag};
    case kNextHop:
      return {"NEXT_HOP", kTransitiveFlag, 4};
    case kMultiExitDisc:
      return {"MULTI_EXIT_DISC", kOptionalFlag, 4};
    // A bad length discards these two, not the route; LOCAL_PREF at least from an external peer.
    case kLocalPref:
      return {"LOCAL_PREF", kTransitiveFlag};
    case kAtomicAggregate:
      return {"ATOMIC_AGGREGATE", kTransitiveFlag};
    case kMpReachNlri:
      return {"MP_REACH_NLRI", kOptionalFlag};
    case kMpUnreachNlri:
      return {"MP_UNREACH_NLRI", kOptionalFlag};
    case kBgpsecPath:
      return {"BGPsec_PATH", kOptionalFlag};
    default:
      return {};
  }
}

absl::Status CheckAttribute(const Attribute& attribute) {
  const AttributeRule rule = RuleFor(attribute.type);
  if (rule.name.empty()) {
    if ((attribute.flags & kOptionalFlag) != 0) return absl::OkStatus();
    return absl::InvalidArgumentError(
        absl::StrFormat("attribute %d is unknown, yet not flagged optional", attribute.type));
  }
  if ((attribute.flags & (kOptionalFlag | kTransitiveFlag)) != rule.flags) {
    return absl::InvalidArgumentError(absl::StrFormat(
        "%s has flags 0x%02x, but is %s", rule.name, attribute.flags,
        rule.flags == kOptionalFlag ? "optional and non-transitive" : "well-known and transitive"));
  }
  if (rule.size && attribute.value.size() != *rule.size) {
    return absl::InvalidArgumentError(
        absl::StrFormat("%s has %d bytes, not %d", rule.name, attribute.value.size(), *rule.size));
  }
  if (attribute.type == kOrigin && attribute.value[0] > kOriginIncomplete) {
    return absl::InvalidArgumentError(
        absl::StrFormat("ORIGIN has the undefined value %d", attribute.value[0]));
  }
  return absl::OkStatus();
}

absl::Status TooLong() {
  return absl::InvalidArgumentError("the route does not fit a BGP message of 65,535 bytes");
}

}  // namespace

Attribute ReadAttribute(ByteReader& reader) {
  const uint8_t flags = reader.U8();
  const uint8_t type = reader.U8();
  const size_t size = (flags & kExtendedLengthFlag) != 0 ? reader.U16() : reader.U8();
  return {.flags = flags, .type = type, .value = reader.Bytes(size)};
}

void AppendAttribute(std::string& out, const Attribute& attribute) {
  const bool extended = attribute.value.size() > UINT8_MAX;
  AppendU8(out, (attribute.flags & ~kExtendedLengthFlag) | (extended ? kExtendedLengthFlag : 0));
  AppendU8(out, attribute.type);
  (extended ? AppendU16 : AppendU8)(out, attribute.value.size());
  AppendBytes(out, attribute.value);
}

absl::StatusOr<Attributes> ParseAttributes(ByteView bytes) {
  Attributes attributes{.all = bytes};
  for (ByteReader reader(bytes); !reader.empty();) {
    const Attribute attribute = ReadAttribute(reader);
    if (!reader.ok()) {
      return absl::InvalidArgumentError(
          absl::StrFormat("attribute %d runs past the end of the attributes", attribute.type));
    }
    std::optional<ByteView>* slot = nullptr;
    switch (attribute.type) {
      case kAsPath:
        slot = &attributes.as_path;
        break;
      case kAs4Path:
        slot = &attributes.as4_path;
        break;
      case kNextHop:
        slot = &attributes.next_hop;
        break;
      case kMpReachNlri:
        slot = &attributes.mp_reach;
        break;
      case kBgpsecPath:
        slot = &attributes.bgpsec_path;
        break;
      default:
        attributes.has_misprinted_path |= attribute.type == kMisprintedBgpsecPath;
        continue;
    }
    if (!*slot) {
      *slot = attribute.value;
    } else if (attribute.type == kMpReachNlri || attribute.type == kBgpsecPath) {
      return absl::InvalidArgumentError(absl::StrCat(RuleFor(attribute.type).name, " comes twice"));
    }
  }
  return attributes;
}

absl::Status CheckAttributes(const Attributes& attributes) {
  std::bitset<256> seen;
  for (ByteReader reader(attributes.all); !reader.empty();) {
    const Attribute attribute = ReadAttribute(reader);
    if (seen[attribute.type]) {  // A repeat is discarded (RFC 7606, section 3).
      if (attribute.type != kMpUnreachNlri) continue;
      return absl::InvalidArgumentError("MP_UNREACH_NLRI comes twice");
    }
    seen[attribute.type] = true;
    RETURN_IF_ERROR(CheckAttribute(attribute));
  }
  return seen[kOrigin] ? absl::OkStatus() : absl::InvalidArgumentError("ORIGIN is missing");
}

absl::StatusOr<MpReach> ParseMpReach(ByteView value) {
  ByteReader reader(value);
  MpReach reach{.afi = reader.U16(), .safi = reader.U8(), .next_hop = reader.Bytes(reader.U8())};
  reader.U8();  // Reserved.
  if (!reader.ok()) return absl::InvalidArgumentError("MP_REACH_NLRI is cut short");
  reach.nlri = reader.rest();
  return reach;
}

absl::StatusOr<Update> ParseUpdate(ByteView message) {
  ByteReader reader(message);
  const ByteView marker = reader.Bytes(kMarkerSize);
  const size_t length = reader.U16();
  const uint8_t type = reader.U8();
  if (!reader.ok() || std::ranges::count(marker, 0xff) != kMarkerSize) {
    return absl::InvalidArgumentError(
        "the message lacks BGP's header, which starts with 16 bytes of 0xff");
  }
  if (length != message.size()) {
    return absl::InvalidArgumentError(absl::StrFormat(
        "the message has %d bytes, but its header says %d", message.size(), length));
  }
  if (type != kUpdateMessage) {
    return absl::InvalidArgumentError(absl::StrFormat("message type %d is not UPDATE", type));
  }
  reader.Bytes(reader.U16());  // Withdrawn routes.
  const ByteView attribute_bytes = reader.Bytes(reader.U16());
  if (!reader.ok()) {
    return absl::InvalidArgumentError("the withdrawn routes or attributes run past the message");
  }
  ASSIGN_OR_RETURN(const Attributes attributes, ParseAttributes(attribute_bytes));

  Update update{.attributes = attributes, .nlri = reader.rest()};
  if (attributes.mp_reach) {
    ASSIGN_OR_RETURN(const MpReach reach, ParseMpReach(*attributes.mp_reach));
    update.mp_reach = reach;
  }
  return update;
}

absl::StatusOr<std::string> BuildUpdate(const Prefix& prefix, ByteView next_hop,
                                        ByteView attributes) {
  static constexpr std::array<uint8_t, 16> kZeros{};
  if (next_hop.empty()) next_hop = ByteView(kZeros).first(AddressSize(prefix.afi()));
  if (next_hop.size() > UINT8_MAX) return absl::InvalidArgumentError("the next hop is too long");
  std::string reach;
  AppendU16(reach, prefix.afi());
  AppendU8(reach, prefix.safi());
  AppendU8(reach, next_hop.size());
  AppendBytes(reach, next_hop);
  AppendU8(reach, 0);
  AppendBytes(reach, prefix.nlri());

  std::string message;
  message.reserve(kEmptyUpdateSize + 4 + reach.size() + attributes.size());
  message.assign(kEmptyUpdateSize, '\xff');
  // It comes first, as RFC 7606, section 5.1, asks.
  AppendAttribute(message, {kOptionalFlag, kMpReachNlri, AsBytes(reach)});
  for (ByteReader reader(attributes); !reader.empty();) {
    const Attribute attribute = ReadAttribute(reader);
    if (!reader.ok()) return absl::InvalidArgumentError("the attributes are cut short");
    if (attribute.type != kMpReachNlri) AppendAttribute(message, attribute);
  }
  if (message.size() > kMaxMessageSize) return TooLong();

  uint8_t* at = reinterpret_cast<uint8_t*>(message.data()) + kMarkerSize;
  at = StoreU8(StoreU16(at, message.size()), kUpdateMessage);
  StoreU16(StoreU16(at, 0), message.size() - kEmptyUpdateSize);
  return message;
}

absl::StatusOr<std::string> BuildSignedUpdate(const Prefix& prefix, ByteView next_hop,
                                              ByteView bgpsec_path) {
  if (bgpsec_path.size() > MaxPathSize(prefix)) return TooLong();
  std::string attributes;
  AppendAttribute(attributes, {kTransitiveFlag, kOrigin, kOriginIgp});
  AppendAttribute(attributes, {kOptionalFlag, kBgpsecPath, bgpsec_path});
  return BuildUpdate(prefix, next_hop, AsBytes(attributes));
}

size_t MaxPathSize(const Prefix& prefix) {
  constexpr size_t kOriginSize = 3 + 1, kPathHeaderSize = 4;
  const size_t reach_size = 3 + 5 + AddressSize(prefix.afi()) + prefix.nlri().size();
  return kMaxMessageSize - kEmptyUpdateSize - kOriginSize - reach_size - kPathHeaderSize;
}

}  // namespace pathseal::bgpsec
