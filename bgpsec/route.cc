#include "bgpsec/route.h"

#include <string_view>

#include "absl/strings/str_format.h"
#include "base/byte_reader.h"
#include "base/status.h"
#include "bgpsec/attribute_rules.h"
#include "bgpsec/update.h"

namespace pathseal::bgpsec {
namespace {

constexpr std::string_view kNoPath = "no BGPsec_PATH";  // Common, and too short to allocate.

void Reject(ParsedRoute& route, PathState state, std::string_view detail) {
  route.state = state;
  route.detail = detail;
}

void ReadPath(ByteView value, ParsedRoute& route) {
  const absl::StatusOr<Path> path = Path::Parse(value);
  if (!path.ok()) return Reject(route, PathState::kMalformed, path.status().message());
  route.path = *path;
  for (size_t i = 0; i < path->size(); ++i) {  // RFC 7607.
    if (path->segment(i).asn == 0)
      return Reject(route, PathState::kMalformed, "the path holds AS 0");
  }
  if (!path->is_signed()) {
    Reject(route, PathState::kUnsigned, "no Signature_Block is in a supported algorithm suite");
  }
}

void ReadFields(const Route& fields, ParsedRoute& route) {
  if (fields.afi == 0 || fields.nlri.empty()) {
    return Reject(route, PathState::kError, "a route needs either update, or afi and nlri");
  }
  const absl::StatusOr<Prefix> prefix =
      Prefix::FromNlri(fields.afi, fields.safi == 0 ? kSafiUnicast : fields.safi, fields.nlri);
  if (!prefix.ok()) return Reject(route, PathState::kMalformed, prefix.status().message());
  route.prefix = *prefix;
  if (fields.bgpsec_path.empty()) return Reject(route, PathState::kUnsigned, kNoPath);
  ReadPath(fields.bgpsec_path, route);
}

// Counts the prefixes of `list`, and leaves the last in `last`. Other families cannot be read, and
// count as several.
absl::StatusOr<size_t> ReadPrefixes(MpReach list, bool add_path, std::optional<Prefix>& last) {
  if (!IsPrefixFamily(list.afi, list.safi)) return 2 * list.nlri.size();
  size_t count = 0;
  for (; !list.nlri.empty(); ++count) {
    const absl::StatusOr<Prefix> prefix = Prefix::Consume(list.afi, list.safi, add_path, list.nlri);
    if (!prefix.ok())
      return BadInput(prefix.status().message(), ", or ADD-PATH is not set as on its session");
    last = *prefix;
  }
  return count;
}

// The UPDATE's prefix, if it announces just one. After an error nobody can tell which routes it
// concerns (RFC 7606, sections 5.3 and 7.11).
absl::StatusOr<std::optional<Prefix>> FindRoutes(const Update& update, bool add_path) {
  std::optional<Prefix> last;
  RETURN_IF_ERROR(At("the withdrawn routes",
                     ReadPrefixes(MpReach::Classic(update.withdrawn), add_path, last).status()));
  ASSIGN_OR_RETURN(const MpReach unreach, update.mp_unreach());
  RETURN_IF_ERROR(At("MP_UNREACH_NLRI", ReadPrefixes(unreach, add_path, last).status()));
  const MpReach& reach = update.mp_reach;
  if (const size_t size = reach.next_hop.size(); IsPrefixFamily(reach.afi, reach.safi) &&
                                                 size != AddressSize(reach.afi) && size != 16 &&
                                                 size != 32) {
    return BadInput("the next hop has ", size, " bytes");
  }
  ASSIGN_OR_RETURN(const size_t in_reach, ReadPrefixes(reach, add_path, last));
  ASSIGN_OR_RETURN(const size_t at_end, ReadPrefixes(update.classic_reach(), add_path, last));
  return in_reach + at_end == 1 ? last : std::nullopt;
}

absl::Status CheckSignedUpdate(const Update& update, bool has_one_prefix) {
  if (update.attributes.as_path) return BadInput("the UPDATE has both BGPsec_PATH and AS_PATH");
  if (!update.nlri.empty()) return BadInput("a signed prefix must be in MP_REACH_NLRI");
  if (!IsPrefixFamily(update.mp_reach.afi, update.mp_reach.safi)) {
    return BadInput("AFI ", update.mp_reach.afi, " with SAFI ", update.mp_reach.safi,
                    " cannot be signed");
  }
  if (has_one_prefix) return absl::OkStatus();
  return BadInput("a signed UPDATE has several prefixes, or ADD-PATH is not set as on its session");
}

// One that is about to be originated needs neither.
absl::Status CheckUnsignedUpdate(const Update& update) {
  if (!update.attributes.as_path) return BadInput("AS_PATH is missing");
  if (!update.nlri.empty() && !update.attributes.next_hop) return BadInput("NEXT_HOP is missing");
  return absl::OkStatus();
}

void ReadUpdate(const Route& source, Sender sender, ParsedRoute& route) {
  const auto refuse = [&](const absl::Status& status, bool resets_session) {
    route.resets_session = resets_session;
    Reject(route, PathState::kMalformed, status.message());
  };
  const absl::StatusOr<Update> update = SplitUpdate(source.update);
  if (!update.ok()) return refuse(update.status(), true);
  const absl::StatusOr<std::optional<Prefix>> prefix = FindRoutes(*update, source.add_path);
  if (!prefix.ok()) return refuse(prefix.status(), true);
  route.prefix = *prefix;
  if (const absl::Status status = CheckAttributes(*update, sender); !status.ok()) {
    return refuse(status, absl::IsDataLoss(status));
  }
  if (!update->announces())
    return Reject(route, PathState::kNoRoute, "the UPDATE announces nothing");

  const Attributes& attributes = update->attributes;
  route.has_as_path = attributes.as_path && !attributes.as_path->empty();
  if (attributes.bgpsec_path) {
    const absl::Status status = CheckSignedUpdate(*update, route.prefix.has_value());
    return status.ok() ? ReadPath(*attributes.bgpsec_path, route) : refuse(status, false);
  }
  if (attributes.has_misprinted_path) {
    return Reject(route, PathState::kUnsigned,
                  "no BGPsec_PATH: its type is 33, not the 30 that RFC 8608 prints");
  }
  const absl::Status status = source.originate ? absl::OkStatus() : CheckUnsignedUpdate(*update);
  status.ok() ? Reject(route, PathState::kUnsigned, kNoPath) : refuse(status, false);
}

ParsedRoute ReadRoute(const Route& route, Sender sender) {
  ParsedRoute parsed;
  if (route.update.empty()) {
    ReadFields(route, parsed);
  } else if (route.afi != 0 || route.safi != 0 || !route.nlri.empty() ||
             !route.bgpsec_path.empty()) {
    Reject(parsed, PathState::kError,
           "a route has either update, or afi, safi, nlri and bgpsec_path; not both");
  } else {
    ReadUpdate(route, sender, parsed);
  }
  return parsed;
}

Sender SenderOn(const Session& session) {
  if (session.peer_as == session.local_as) return Sender::kOwnAs;
  return session.peer_in_confederation ? Sender::kConfederation : Sender::kOutside;
}

// Checks 2, 6 and 7 of section 5.2, which concern the external peer that added `newest`.
absl::Status CheckPeer(Segment newest, const Session& session) {
  if (!session.skip_peer_check && newest.asn != session.peer_as) {
    return absl::InvalidArgumentError(absl::StrFormat(
        "the newest segment is from AS%d, but the peer is AS%d", newest.asn, session.peer_as));
  }
  if (session.peer_in_confederation && !newest.in_confederation()) {
    return absl::InvalidArgumentError(
        "the peer is in the confederation, but its segment lacks the Confed_Segment flag");
  }
  if (newest.pcount == 0 && !session.allow_pcount_zero) {
    return absl::InvalidArgumentError(
        "the newest segment has pCount 0, which the session does not allow");
  }
  return absl::OkStatus();
}

absl::Status CheckAgainstSession(const Path& path, const Session& session) {
  const bool internal = session.peer_as == session.local_as;
  if (!internal) {
    RETURN_IF_ERROR(CheckPeer(path.segment(0), session));
  }
  const bool from_member =
      session.peer_in_confederation || (internal && session.confederation_id != 0);
  size_t own = 0;  // In the AS_PATH that the path stands for.
  for (size_t i = 0; i < path.size(); ++i) {
    const Segment segment = path.segment(i);
    if (segment.in_confederation() && !from_member) {  // Check 5.
      return absl::InvalidArgumentError(absl::StrFormat(
          "AS%d set the Confed_Segment flag, but the peer is outside the confederation",
          segment.asn));
    }
    // Outside, a confederation goes by its identifier (RFC 5065, section 4).
    const bool is_identifier = session.confederation_id != 0 && !segment.in_confederation() &&
                               segment.asn == session.confederation_id;
    if (segment.asn != session.local_as && !is_identifier) continue;
    own += segment.pcount;
    if (own > session.allow_own_as) {  // Check 8.
      return absl::InvalidArgumentError(
          absl::StrFormat("AS loop: the path holds the local AS%d more than the %d times allowed",
                          segment.asn, session.allow_own_as));
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckSession(const Session& session) {
  if (session.local_as == 0) return absl::InvalidArgumentError("the session needs local_as");
  if (session.peer_as == 0 && !session.skip_peer_check) {
    return absl::InvalidArgumentError("the session needs peer_as, or skip_peer_check");
  }
  return absl::OkStatus();
}

ParsedRoute ParseRoute(const Route& route) { return ReadRoute(route, Sender::kOutside); }

ParsedRoute ReceiveRoute(const Route& route, const Session& session) {
  ParsedRoute parsed = ReadRoute(route, SenderOn(session));
  if (absl::Status status = CheckSession(session); !status.ok()) {
    parsed.resets_session = false;
    Reject(parsed, PathState::kError, status.message());
  } else if (parsed.path.size() > 0 && parsed.state != PathState::kMalformed) {
    // Also a path in unsupported suites.
    status = CheckAgainstSession(parsed.path, session);
    if (!status.ok()) Reject(parsed, PathState::kMalformed, status.message());
  }
  return parsed;
}

uint32_t ReceiverOf(const Path& path, const Session& session) {
  const bool from_outside = session.confederation_id != 0 && !path.segment(0).in_confederation();
  return from_outside ? session.confederation_id : session.local_as;
}

}  // namespace pathseal::bgpsec
