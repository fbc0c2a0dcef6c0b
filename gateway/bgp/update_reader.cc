#include "gateway/bgp/update_reader.h"

#include <bitset>

#include "absl/strings/str_cat.h"
#include "base/byte_reader.h"
#include "base/status.h"
#include "bgpsec/as_path.h"
#include "bgpsec/attribute_rules.h"
#include "bgpsec/update.h"

namespace pathseal::gateway {
namespace {

using bgpsec::AsPathSegment;
using bgpsec::MpReach;
using bgpsec::Prefix;

absl::Status AppendPrefixes(MpReach list, std::vector<Prefix>& prefixes) {
  while (!list.nlri.empty()) {
    ASSIGN_OR_RETURN(prefixes.emplace_back(),
                     Prefix::Consume(list.afi, list.safi, /*add_path=*/false, list.nlri));
  }
  return absl::OkStatus();
}

std::string AttributesThatGoOn(ByteView all, uint32_t local_as, Marks& marks) {
  std::string kept;
  std::bitset<256> seen;
  seen[bgpsec::kAsPath] = seen[bgpsec::kBgpsecPath] = seen[bgpsec::kMpReachNlri] = true;
  for (ByteReader reader(all); !reader.empty();) {
    const bgpsec::Attribute attribute = bgpsec::ReadAttribute(reader);
    if (seen[attribute.type]) continue;
    seen[attribute.type] = true;
    if (attribute.type == bgpsec::kLargeCommunities) {
      const std::string others = marks.Extract(attribute.value, local_as);
      if (!others.empty())
        bgpsec::AppendAttribute(kept, {attribute.flags, attribute.type, AsBytes(others)});
    } else if (IsPassedOn(attribute, /*in_confederation=*/false)) {
      AppendAttribute(kept, attribute);
    }
  }
  return kept;
}

// The router trusts the first AS, and would take an empty path for its own.
absl::Status CheckNeighboursPath(const bgpsec::AsPath& as_path, const bgpsec::Session& session) {
  if (as_path.empty()) return BadInput("its AS_PATH would be empty");
  for (const AsPathSegment& segment : as_path) {
    if (segment.type > AsPathSegment::Type::kSequence)
      return BadInput("its AS_PATH has a confederation's segment");
  }
  const bool is_route_server = session.allow_pcount_zero;
  if (is_route_server || (as_path[0].type == AsPathSegment::Type::kSequence &&
                          as_path[0].asns[0] == session.peer_as)) {
    return absl::OkStatus();
  }
  return BadInput("its AS_PATH does not start with AS", session.peer_as);
}

// The value that the route will carry. An error withdraws it.
absl::StatusOr<std::string> PathOf(const bgpsec::Update& update, const bgpsec::ParsedRoute& parsed,
                                   const ReadingRules& rules) {
  if (parsed.state == bgpsec::PathState::kMalformed) return BadInput(parsed.detail);
  if (!update.attributes.bgpsec_path) {
    if (!update.attributes.as_path) return BadInput("AS_PATH is missing");
    const ByteView value = *update.attributes.as_path;
    if (bgpsec::InspectAsPath(value, 4) != bgpsec::AsPathForm::kGood) {
      return BadInput("AS_PATH is not whole segments of four-byte ASes other than 0");
    }
    if (rules.from_neighbour) {
      RETURN_IF_ERROR(CheckNeighboursPath(*bgpsec::ParseAsPath(value), *rules.from_neighbour));
    }
    return std::string(AsString(value));
  }
  if (!rules.may_be_signed[update.mp_reach.afi]) {
    return BadInput("it is signed, but BGPsec was not agreed for its family");
  }
  // A short BGPsec_PATH can stand for megabytes, so this comes before the AS_PATH is made.
  size_t length = 0;
  for (size_t i = 0; i < parsed.path.size(); ++i) length += parsed.path.segment(i).pcount;
  if (4 * length + 2 * (length / UINT8_MAX + 1) > bgpsec::kMaxMessageSize)
    return BadInput("its AS_PATH would not fit a message");
  // The checks of section 5.2 have seen to the first AS.
  if (length == 0) return BadInput("its AS_PATH would be empty");
  if (parsed.path.is_signed()) return std::string(AsString(*update.attributes.bgpsec_path));
  return EncodeAsPath(ReconstructAsPath(parsed.path));
}

absl::StatusOr<ByteView> NextHopOf(const MpReach& list, const ReadingRules& rules) {
  const size_t size = bgpsec::AddressSize(list.afi);
  const bool has_link_local = list.afi == bgpsec::kAfiIpv6 && list.next_hop.size() == 2 * size;
  if (list.next_hop.size() != size && !has_link_local) {
    return BadInput("its next hop is missing, or of another family");
  }
  if (!rules.next_hop[list.afi].empty()) return AsBytes(rules.next_hop[list.afi]);
  return rules.drops_link_local ? list.next_hop.first(size) : list.next_hop;
}

// RFC 4724, section 2.
std::optional<uint16_t> EndOfRibIn(const bgpsec::Update& update, const MpReach& unreach) {
  if (update.announces() || !update.withdrawn.empty() || !unreach.nlri.empty()) return std::nullopt;
  if (update.attributes.all.empty()) return bgpsec::kAfiIpv4;
  ByteReader attributes(update.attributes.all);
  bgpsec::ReadAttribute(attributes);
  if (attributes.empty() && IsCarried(unreach.afi, unreach.safi)) return unreach.afi;
  return std::nullopt;
}

}  // namespace

Route::Route(ByteView next_hop, ByteView attributes, ByteView path, bool is_signed)
    : bytes_(absl::StrCat(AsString(next_hop), AsString(path), AsString(attributes))),
      path_size_(path.size()),
      next_hop_size_(next_hop.size()),
      is_signed_(is_signed) {}

absl::StatusOr<Reading> ReadUpdate(ByteView message, const ReadingRules& rules) {
  const bgpsec::Route whole{.update = message};
  const bgpsec::ParsedRoute parsed =
      rules.from_neighbour ? ReceiveRoute(whole, *rules.from_neighbour) : ParseRoute(whole);
  if (parsed.resets_session) return BadInput(parsed.detail);
  ASSIGN_OR_RETURN(const bgpsec::Update update, bgpsec::SplitUpdate(message));
  ASSIGN_OR_RETURN(const MpReach unreach, update.mp_unreach());
  const auto is_agreed = [&](const MpReach& list) {
    return IsCarried(list.afi, list.safi) && rules.families[list.afi];
  };

  Reading reading{.end_of_rib = EndOfRibIn(update, unreach)};
  if (reading.end_of_rib && !rules.families[*reading.end_of_rib]) reading.end_of_rib.reset();
  for (const MpReach& list : {MpReach::Classic(update.withdrawn), unreach}) {
    if (is_agreed(list)) RETURN_IF_ERROR(AppendPrefixes(list, reading.withdrawn));
  }
  for (const MpReach& list : {update.classic_reach(), update.mp_reach}) {
    if (list.nlri.empty()) continue;
    if (!is_agreed(list)) {
      reading.refusal = absl::StrCat("AFI ", list.afi, " with SAFI ", list.safi, " was not agreed");
      continue;
    }
    const absl::StatusOr<std::string> path = PathOf(update, parsed, rules);
    const absl::StatusOr<ByteView> next_hop = path.ok() ? NextHopOf(list, rules) : path.status();
    if (!next_hop.ok()) {
      reading.refusal = next_hop.status().message();
      RETURN_IF_ERROR(AppendPrefixes(list, reading.withdrawn));
      continue;
    }
    const std::string attributes =
        AttributesThatGoOn(update.attributes.all, rules.local_as, reading.marks);
    reading.announced.push_back({std::make_shared<Route>(*next_hop, AsBytes(attributes),
                                                         AsBytes(*path), parsed.path.is_signed())});
    RETURN_IF_ERROR(AppendPrefixes(list, reading.announced.back().prefixes));
  }
  return reading;
}

// RFC 4271, section 6.3, and RFC 4760, section 7.
Fault FaultOfUpdate(ByteView message, const absl::Status& error) {
  Fault fault{ErrorCode::kMalformedAttributes, std::string(error.message())};
  const absl::StatusOr<bgpsec::Update> update = bgpsec::SplitUpdate(message);
  if (!update.ok()) return fault;
  const auto is_broken = [](const MpReach& list) {
    std::vector<Prefix> prefixes;
    return IsCarried(list.afi, list.safi) && !AppendPrefixes(list, prefixes).ok();
  };
  const absl::StatusOr<MpReach> unreach = update->mp_unreach();
  if (is_broken(MpReach::Classic(update->withdrawn)) || is_broken(update->classic_reach())) {
    fault.code = ErrorCode::kBadPrefixes;
  } else if (!unreach.ok() || is_broken(*unreach) || is_broken(update->mp_reach)) {
    fault.code = ErrorCode::kBadOptionalAttribute;
  }
  return fault;
}

}  // namespace pathseal::gateway
