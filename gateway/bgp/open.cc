#include "gateway/bgp/open.h"

#include "absl/strings/str_cat.h"
#include "base/byte_reader.h"

namespace pathseal::gateway {
namespace {

constexpr uint8_t kBgpVersion = 4, kCapabilitiesParameter = 2;
constexpr uint8_t kLongParameters = 255;  // RFC 9072.
constexpr uint16_t kAsTrans = 23456;      // Stands for an AS that needs four bytes.
constexpr uint8_t kBgpsecSends = 0x08, kForwardingKept = 0x80;
constexpr uint16_t kRestarted = 0x8000, kRestartSeconds = 0x0fff;

enum Capability : uint8_t {
  kMultiprotocol = 1,
  kRouteRefresh = 2,
  kExtendedNextHop = 5,
  kExtendedMessages = 6,
  kBgpsec = 7,
  kRole = 9,
  kGracefulRestart = 64,
  kFourByteAs = 65,
  kAddPath = 69,
  kEnhancedRouteRefresh = 70,
  kLongLivedRestart = 71,
  kHostName = 73,
};

std::string NameOfCapability(uint8_t code) {
  switch (code) {
    case kExtendedNextHop:
      return "extended next hop";
    case kAddPath:
      return "ADD-PATH";
    case kEnhancedRouteRefresh:
      return "enhanced route refresh";
    case kLongLivedRestart:
      return "long-lived graceful restart";
    case kHostName:
      return "host name";
    default:
      return absl::StrCat("code ", code);
  }
}

void AppendCapability(std::string& out, Capability code, std::string_view value = "") {
  AppendU8(out, code);
  AppendU8(out, value.size());
  out += value;
}

std::string FourByteAsCapability(uint32_t asn) {
  std::string value, capability;
  AppendU32(value, asn);
  AppendCapability(capability, kFourByteAs, value);
  return capability;
}

GracefulRestart ReadRestart(ByteReader& value) {
  const uint16_t head = value.U16();
  GracefulRestart restart{(head & kRestarted) != 0, static_cast<uint16_t>(head & kRestartSeconds)};
  while (!value.empty()) {
    const uint16_t afi = value.U16();
    const uint8_t safi = value.U8(), flags = value.U8();
    if (!IsCarried(afi, safi)) continue;
    restart.families[afi] = true;
    restart.kept_forwarding[afi] = (flags & kForwardingKept) != 0;
  }
  return restart;
}

std::string RestartValue(const GracefulRestart& restart) {
  std::string value;
  AppendU16(value, (restart.has_restarted ? kRestarted : 0) | restart.seconds);
  for (const uint16_t afi : kAfis) {
    if (!restart.families[afi]) continue;
    AppendU16(value, afi);
    AppendU8(value, bgpsec::kSafiUnicast);
    AppendU8(value, restart.kept_forwarding[afi] ? kForwardingKept : 0);
  }
  return value;
}

struct OpenReader {
  // False if the value has the wrong length.
  bool ReadCapability(uint8_t code, ByteReader value) {
    switch (code) {
      case kMultiprotocol: {
        const uint16_t afi = value.U16();
        const uint8_t safi = value.U16() & UINT8_MAX;
        names_families = true;
        if (IsCarried(afi, safi)) {
          open.families[afi] = true;
        } else {
          open.removed.insert(absl::StrCat("AFI ", afi, " SAFI ", safi));
        }
        break;
      }
      case kBgpsec: {
        const uint8_t head = value.U8();
        const uint16_t afi = value.U16();
        if (head >> 4 != 0 || !IsCarried(afi, bgpsec::kSafiUnicast)) break;  // Another version.
        ((head & kBgpsecSends) != 0 ? open.sends_bgpsec : open.receives_bgpsec)[afi] = true;
        break;
      }
      case kRouteRefresh:
        open.route_refresh = true;
        break;
      case kExtendedMessages:
        open.extended_messages = true;
        break;
      case kRole:
        if (const uint8_t role = value.U8(); open.roles.size() < 2) open.roles.insert(role);
        break;
      case kGracefulRestart:
        open.restart = ReadRestart(value);
        break;
      case kFourByteAs:
        full_asn = value.U32();
        break;
      default:
        open.removed.insert(NameOfCapability(code));
        return true;
    }
    return value.ok() && value.empty();
  }

  std::optional<Fault> ReadParameters(ByteReader& body) {
    size_t size = body.U8();
    const bool are_long = size != 0 && !body.empty() && body.rest()[0] == kLongParameters;
    if (are_long) {
      body.U8();
      size = body.U16();
    }
    ByteReader parameters(body.Bytes(size));
    while (!parameters.empty()) {
      const uint8_t type = parameters.U8();
      ByteReader list(parameters.Bytes(are_long ? parameters.U16() : parameters.U8()));
      if (type != kCapabilitiesParameter) {
        return Fault{ErrorCode::kUnsupportedParameter,
                     absl::StrCat("its OPEN has the unknown parameter ", type)};
      }
      while (!list.empty()) {
        const uint8_t code = list.U8();
        if (ReadCapability(code, ByteReader(list.Bytes(list.U8()))) && list.ok()) continue;
        return Fault{ErrorCode::kMalformedOpen,
                     absl::StrCat("capability ", code, " of its OPEN has the wrong length")};
      }
    }
    if (parameters.ok() && body.ok() && body.empty()) return std::nullopt;
    return Fault{ErrorCode::kMalformedOpen, "the parameters of its OPEN have the wrong length"};
  }

  Open open;
  std::optional<uint32_t> full_asn;
  bool names_families = false;
};

}  // namespace

std::variant<Open, Fault> Open::Parse(ByteView body, uint32_t asn) {
  ByteReader fields(body);
  if (const uint8_t version = fields.U8(); version != kBgpVersion) {
    return Fault{ErrorCode::kUnsupportedVersion, absl::StrCat("it speaks BGP version ", version),
                 std::string{0, kBgpVersion}};
  }
  const uint16_t short_asn = fields.U16();
  OpenReader reader{.open = {.asn = asn, .hold_seconds = fields.U16(), .identifier = fields.U32()}};
  if (std::optional<Fault> fault = reader.ReadParameters(fields)) return *fault;
  Open& open = reader.open;

  const uint32_t claimed = reader.full_asn.value_or(short_asn);
  if (claimed != asn || (short_asn != asn && short_asn != kAsTrans)) {
    return Fault{
        ErrorCode::kBadPeerAs,
        absl::StrCat("its OPEN is from AS", claimed == asn ? short_asn : claimed, ", not AS", asn)};
  }
  if (!reader.full_asn) {
    return Fault{ErrorCode::kUnsupportedCapability, "it lacks AS numbers of four bytes",
                 FourByteAsCapability(asn)};
  }
  if (open.hold_seconds == 1 || open.hold_seconds == 2) {
    return Fault{ErrorCode::kUnacceptableHoldTime, "its hold time is under 3 seconds"};
  }
  if (open.identifier == 0) return Fault{ErrorCode::kBadIdentifier, "its identifier is 0"};
  open.sends_bgpsec = open.sends_bgpsec & open.families;  // RFC 8205, section 2.2.
  open.receives_bgpsec = open.receives_bgpsec & open.families;
  if (!reader.names_families) open.families.ipv4 = true;
  // Passed on with no family, it would read as IPv4.
  if (open.families == Families()) {
    return Fault{ErrorCode::kUnsupportedCapability, "it offers neither IPv4 nor IPv6 unicast"};
  }
  return open;
}

std::string Open::ToMessage() const {
  std::string list;
  for (const uint16_t afi : kAfis) {
    if (!families[afi]) continue;
    AppendCapability(list, kMultiprotocol,
                     std::string{0, static_cast<char>(afi), 0, bgpsec::kSafiUnicast});
  }
  if (route_refresh) AppendCapability(list, kRouteRefresh);
  if (extended_messages) AppendCapability(list, kExtendedMessages);
  list += BgpsecCapabilities(sends_bgpsec, receives_bgpsec);
  for (const uint8_t role : roles) AppendCapability(list, kRole, std::string(1, role));
  if (restart) AppendCapability(list, kGracefulRestart, RestartValue(*restart));
  list += FourByteAsCapability(asn);

  std::string body, message;
  AppendU8(body, kBgpVersion);
  AppendU16(body, asn > UINT16_MAX ? kAsTrans : asn);
  AppendU16(body, hold_seconds);
  AppendU32(body, identifier);
  AppendU8(body, 2 + list.size());
  AppendU8(body, kCapabilitiesParameter);
  AppendU8(body, list.size());
  AppendMessage(message, MessageType::kOpen, body + list);
  return message;
}

std::string BgpsecCapabilities(Families sends, Families receives) {
  std::string list;
  for (const uint16_t afi : kAfis) {
    const char family = static_cast<char>(afi);
    if (receives[afi]) AppendCapability(list, kBgpsec, std::string{0, 0, family});
    if (sends[afi]) AppendCapability(list, kBgpsec, std::string{kBgpsecSends, 0, family});
  }
  return list;
}

}  // namespace pathseal::gateway
