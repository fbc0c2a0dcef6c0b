#include "bgpsec/route.h"

#include <string_view>

#include "absl/strings/str_format.h"
#include "base/status.h"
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

// Checks every prefix, and keeps it if it is the only one.
absl::Status ReadPrefixes(const Update& update, bool add_path, ParsedRoute& route) {
  const MpReach classic{.afi = kAfiIpv4, .safi = kSafiUnicast, .nlri = update.nlri};
  size_t count = 0;
  for (MpReach list : {update.mp_reach, classic}) {
    // Other families cannot be read, and need not be unless they claim to be signed.
    if (!IsPrefixFamily(list.afi, list.safi) && !update.attributes.bgpsec_path) {
      count += list.nlri.size();
      continue;
    }
    for (; !list.nlri.empty(); ++count) {
      const absl::StatusOr<Prefix> prefix =
          Prefix::Consume(list.afi, list.safi, add_path, list.nlri);
      if (!prefix.ok()) {
        route.prefix.reset();
        if (!IsPrefixFamily(list.afi, list.safi)) return prefix.status();
        return absl::InvalidArgumentError(absl::StrFormat(
            "%s, or ADD-PATH is not set as on its session", prefix.status().message()));
      }
      route.prefix = *prefix;
    }
  }
  if (count != 1) route.prefix.reset();
  return absl::OkStatus();
}

absl::Status CheckSignedUpdate(const Update& update, bool has_one_prefix) {
  if (update.attributes.as_path) {
    return absl::InvalidArgumentError("the UPDATE has both BGPsec_PATH and AS_PATH");
  }
  if (!update.nlri.empty()) {
    return absl::InvalidArgumentError("a signed prefix must be in MP_REACH_NLRI");
  }
  if (!has_one_prefix) {
    return absl::InvalidArgumentError(
        "a signed UPDATE has several prefixes, or ADD-PATH is not set as on its session");
  }
  const size_t next_hop = update.mp_reach.next_hop.size();
  if (next_hop != AddressSize(update.mp_reach.afi) && next_hop != 16 && next_hop != 32) {
    return absl::InvalidArgumentError(absl::StrFormat("the next hop has %d bytes", next_hop));
  }
  return CheckAttributes(update.attributes);
}

void ReadUpdate(const Route& source, ParsedRoute& route) {
  const absl::StatusOr<Update> update = ParseUpdate(source.update);
  if (!update.ok()) return Reject(route, PathState::kMalformed, update.status().message());
  if (update->nlri.empty() && update->mp_reach.nlri.empty()) {
    return Reject(route, PathState::kNoRoute, "the UPDATE announces nothing");
  }
  const Attributes& attributes = update->attributes;
  route.has_as_path = attributes.as_path && !attributes.as_path->empty();

  absl::Status status = ReadPrefixes(*update, source.add_path, route);
  if (status.ok() && attributes.bgpsec_path) {
    status = CheckSignedUpdate(*update, route.prefix.has_value());
  }
  if (!status.ok()) return Reject(route, PathState::kMalformed, status.message());
  if (attributes.bgpsec_path) return ReadPath(*attributes.bgpsec_path, route);
  Reject(route, PathState::kUnsigned,
         attributes.has_misprinted_path
             ? "no BGPsec_PATH: its type is 33, not the 30 that RFC 8608 prints"
             : kNoPath);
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

ParsedRoute ParseRoute(const Route& route) {
  ParsedRoute parsed;
  if (route.update.empty()) {
    ReadFields(route, parsed);
  } else if (route.afi != 0 || route.safi != 0 || !route.nlri.empty() ||
             !route.bgpsec_path.empty()) {
    Reject(parsed, PathState::kError,
           "a route has either update, or afi, safi, nlri and bgpsec_path; not both");
  } else {
    ReadUpdate(route, parsed);
  }
  return parsed;
}

ParsedRoute ReceiveRoute(const Route& route, const Session& session) {
  ParsedRoute parsed = ParseRoute(route);
  if (absl::Status status = CheckSession(session); !status.ok()) {
    Reject(parsed, PathState::kError, status.message());
  } else if (parsed.path.size() > 0) {  // Also a path in unsupported suites.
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
