#include "bgpsec/attribute_rules.h"

#include <bitset>
#include <optional>
#include <string_view>

#include "absl/strings/str_format.h"
#include "base/byte_reader.h"
#include "base/status.h"
#include "bgpsec/as_path.h"

namespace pathseal::bgpsec {
namespace {

constexpr uint8_t kOriginIncomplete = 2;
constexpr uint8_t kWellKnown = kTransitiveFlag, kPassedOn = kOptionalFlag | kTransitiveFlag;

struct AttributeRule {
  std::string_view name;               // Empty for an attribute that is unknown here.
  uint8_t flags = 0;                   // The optional and transitive bits.
  size_t size = 0;                     // 0 if no length costs the route.
  bool is_list = false;                // It may then be any multiple of `size` but 0.
  Sender farthest = Sender::kOutside;  // From farther away it is discarded, unread.
};

constexpr AttributeRule RuleFor(uint8_t type) {
  switch (type) {
    case kOrigin:
      return {"ORIGIN", kWellKnown, 1};
    case kAsPath:
      return {"AS_PATH", kWellKnown};
    case kNextHop:
      return {"NEXT_HOP", kWellKnown, 4};
    case kMultiExitDisc:
      return {"MULTI_EXIT_DISC", kOptionalFlag, 4};
    case kLocalPref:
      return {"LOCAL_PREF", kWellKnown, 4, false, Sender::kConfederation};
    // A wrong length or AS 0 only discards these two.
    case kAtomicAggregate:
      return {"ATOMIC_AGGREGATE", kWellKnown};
    case kAggregator:
      return {"AGGREGATOR", kPassedOn};
    case kCommunities:
      return {"COMMUNITIES", kPassedOn, 4, true};
    case kOriginatorId:
      return {"ORIGINATOR_ID", kOptionalFlag, 4, false, Sender::kOwnAs};
    case kClusterList:
      return {"CLUSTER_LIST", kOptionalFlag, 4, true, Sender::kOwnAs};
    case kMpReachNlri:
      return {"MP_REACH_NLRI", kOptionalFlag};
    case kMpUnreachNlri:
      return {"MP_UNREACH_NLRI", kOptionalFlag};
    case kExtendedCommunities:
      return {"EXTENDED_COMMUNITIES", kPassedOn, 8, true};
    case kIpv6ExtendedCommunities:
      return {"IPV6_EXTENDED_COMMUNITIES", kPassedOn, 20, true};
    case kLargeCommunities:
      return {"LARGE_COMMUNITY", kPassedOn, 12, true};
    case kBgpsecPath:
      return {"BGPsec_PATH", kOptionalFlag};
    default:
      return {};
  }
}

std::string_view FlagsToText(uint8_t flags) {
  if (flags == kWellKnown) return "well-known and transitive";
  return flags == kPassedOn ? "optional and transitive" : "optional and non-transitive";
}

// A route does not say whether its session has AS numbers of four octets or of two.
absl::Status CheckAsPath(ByteView value) {
  AsPathForm form = InspectAsPath(value, 4);
  if (form == AsPathForm::kBroken) form = InspectAsPath(value, 2);
  if (form == AsPathForm::kGood) return absl::OkStatus();
  return BadInput(form == AsPathForm::kBroken ? "AS_PATH is not whole segments"
                                              : "AS_PATH holds AS 0");
}

absl::Status CheckAttribute(const Attribute& attribute, Sender sender) {
  const auto [flags, type, value] = attribute;
  const AttributeRule rule = RuleFor(type);
  if (rule.name.empty()) {
    // Any fault in the two of RFC 6793 only discards them.
    if ((flags & kOptionalFlag) != 0 || type == kAs4Path || type == kAs4Aggregator)
      return absl::OkStatus();
    return absl::DataLossError(
        absl::StrFormat("attribute %d is unknown, yet not flagged optional", type));
  }
  if (sender < rule.farthest) return absl::OkStatus();
  if ((flags & kPassedOn) != rule.flags) {
    return AttributeError(type, absl::StrFormat("%s has flags 0x%02x, but is %s", rule.name, flags,
                                                FlagsToText(rule.flags)));
  }
  if (rule.size != 0 &&
      (rule.is_list ? value.empty() || value.size() % rule.size != 0 : value.size() != rule.size)) {
    return BadInput(rule.name, " has ", value.size(), " bytes, not ",
                    rule.is_list ? "a positive multiple of " : "", rule.size);
  }
  if (type == kOrigin && value[0] > kOriginIncomplete)
    return BadInput("ORIGIN has the undefined value ", value[0]);
  return type == kAsPath ? CheckAsPath(value) : absl::OkStatus();
}

}  // namespace

absl::Status CheckAttributes(const Update& update, Sender sender) {
  absl::Status withdrawal = update.overrun;
  std::bitset<256> seen;
  // MP_REACH_NLRI has its own next hop (RFC 4760, section 3).
  seen[kNextHop] = update.nlri.empty();
  for (ByteReader reader(update.attributes.all); !reader.empty();) {
    const Attribute attribute = ReadAttribute(reader);
    if (!reader.ok() || seen[attribute.type]) continue;  // A repeat is discarded.
    seen[attribute.type] = true;
    absl::Status status = CheckAttribute(attribute, sender);
    if (absl::IsDataLoss(status)) return status;
    withdrawal.Update(std::move(status));
  }
  if (!update.announces()) {
    // Its routes may lie in what could not be read (section 5.2).
    return withdrawal.ok() ? withdrawal : absl::DataLossError(withdrawal.message());
  }
  RETURN_IF_ERROR(withdrawal);
  return seen[kOrigin] ? absl::OkStatus() : BadInput("ORIGIN is missing");
}

bool IsPassedOn(const Attribute& attribute, bool in_confederation) {
  switch (attribute.type) {
    case kNextHop:
    case kOriginatorId:
    case kClusterList:
    case kMpUnreachNlri:
    case kAs4Path:
    case kAs4Aggregator:
      return false;
    case kLocalPref:
      return in_confederation && CheckAttribute(attribute, Sender::kConfederation).ok();
    case kAtomicAggregate:
      return attribute.value.empty();
    case kAggregator:  // BGPsec has AS numbers of four octets.
      return attribute.value.size() == 8 && LoadU32(attribute.value.data()) != 0;
    default:
      return true;
  }
}

}  // namespace pathseal::bgpsec
