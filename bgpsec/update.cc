#include "bgpsec/update.h"

#include <algorithm>
#include <array>
#include <string_view>

#include "absl/strings/str_format.h"
#include "base/status.h"

namespace pathseal::bgpsec {
namespace {

constexpr std::array<uint8_t, 1> kOriginIgp = {0};

absl::Status TooLong() {
  return absl::InvalidArgumentError("the route does not fit a BGP message of 65,535 bytes");
}

// The first of each type counts (RFC 7606, section 3). After an error, `found` has those before it.
// DataLoss means that some of its routes cannot be read.
absl::Status FindAttributes(Attributes& found) {
  for (ByteReader reader(found.all); !reader.empty();) {
    const Attribute attribute = ReadAttribute(reader);
    if (!reader.ok()) {
      return AttributeError(
          attribute.type,
          absl::StrFormat("attribute %d runs past the end of the attributes", attribute.type));
    }
    found.has_misprinted_path |= attribute.type == kMisprintedBgpsecPath;
    for (const auto& [type, slot] : {std::pair(kAsPath, &found.as_path),
                                     {kAs4Path, &found.as4_path},
                                     {kNextHop, &found.next_hop},
                                     {kMpReachNlri, &found.mp_reach},
                                     {kMpUnreachNlri, &found.mp_unreach},
                                     {kBgpsecPath, &found.bgpsec_path}}) {
      if (type != attribute.type) continue;
      if (!*slot) {
        *slot = attribute.value;
      } else if (type == kMpReachNlri || type == kMpUnreachNlri) {
        return absl::DataLossError(type == kMpReachNlri ? "MP_REACH_NLRI comes twice"
                                                        : "MP_UNREACH_NLRI comes twice");
      }
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status AttributeError(uint8_t type, std::string_view message) {
  const bool holds_routes = type == kMpReachNlri || type == kMpUnreachNlri;
  return holds_routes ? absl::DataLossError(message) : BadInput(message);
}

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
  RETURN_IF_ERROR(FindAttributes(attributes));
  return attributes;
}

absl::StatusOr<MpReach> ParseMpReach(ByteView value) {
  ByteReader reader(value);
  MpReach reach{.afi = reader.U16(), .safi = reader.U8(), .next_hop = reader.Bytes(reader.U8())};
  reader.U8();  // Reserved.
  if (!reader.ok()) return absl::InvalidArgumentError("MP_REACH_NLRI is cut short");
  reach.nlri = reader.rest();
  return reach;
}

absl::StatusOr<MpReach> Update::mp_unreach() const {
  if (!attributes.mp_unreach) return MpReach();
  ByteReader reader(*attributes.mp_unreach);
  const MpReach unreach{.afi = reader.U16(), .safi = reader.U8(), .nlri = reader.rest()};
  if (!reader.ok()) return BadInput("MP_UNREACH_NLRI is cut short");
  return unreach;
}

absl::StatusOr<Update> SplitUpdate(ByteView message) {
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
  const ByteView withdrawn = reader.Bytes(reader.U16());
  const ByteView attribute_bytes = reader.Bytes(reader.U16());
  if (!reader.ok()) {
    return absl::InvalidArgumentError("the withdrawn routes or attributes run past the message");
  }
  Update update{
      .withdrawn = withdrawn, .attributes = {.all = attribute_bytes}, .nlri = reader.rest()};
  update.overrun = FindAttributes(update.attributes);
  if (absl::IsDataLoss(update.overrun)) return update.overrun;
  if (update.attributes.mp_reach) {
    ASSIGN_OR_RETURN(update.mp_reach, ParseMpReach(*update.attributes.mp_reach));
  }
  return update;
}

absl::StatusOr<Update> ParseUpdate(ByteView message) {
  ASSIGN_OR_RETURN(Update update, SplitUpdate(message));
  RETURN_IF_ERROR(update.overrun);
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
