#include "bgpsec/extend.h"

#include "absl/log/check.h"
#include "absl/strings/str_format.h"
#include "base/byte_reader.h"
#include "base/status.h"
#include "bgpsec/update.h"

namespace pathseal::bgpsec {
namespace {

absl::Status CheckTarget(uint32_t signer_as, const Target& target) {
  if (target.asn == 0) return absl::InvalidArgumentError("a target needs an AS number");
  if (target.pcount > UINT8_MAX) {
    return absl::InvalidArgumentError(absl::StrFormat("pcount %d is above 255", target.pcount));
  }
  // A member AS may have its confederation's number, and so sign to itself on entry.
  const bool enters_confederation = target.in_confederation && target.pcount == 0;
  if (target.asn == signer_as && !enters_confederation) {
    return absl::InvalidArgumentError(absl::StrFormat(
        "the target is the signer's own AS%d; an iBGP peer gets the path unchanged", signer_as));
  }
  return absl::OkStatus();
}

// Section 4.3: the outside sees no trace of the members.
absl::StatusOr<Path> LeaveConfederation(Path path) {
  while (path.size() > 0 && path.segment(0).in_confederation()) path = path.WithoutNewest();
  for (size_t i = 0; i < path.size(); ++i) {
    if (path.segment(i).in_confederation()) {
      return absl::InvalidArgumentError(absl::StrFormat(
          "AS%d left a confederation segment inside the path, which no outside peer accepts",
          path.segment(i).asn));
    }
  }
  return path;
}

}  // namespace

absl::StatusOr<OutgoingRoute> PrepareToSign(const Route& route) {
  const ParsedRoute parsed = ParseRoute(route);
  if (parsed.state != PathState::kValid && parsed.state != PathState::kUnsigned) {
    return absl::InvalidArgumentError(parsed.detail);
  }
  if (route.originate) {
    if (parsed.path.size() > 0 || parsed.has_as_path) {
      return absl::InvalidArgumentError("originate is set, but the route already has a path");
    }
    if (!parsed.prefix) {
      return absl::InvalidArgumentError("to be signed, an UPDATE needs one IPv4 or IPv6 prefix");
    }
  } else if (parsed.state == PathState::kUnsigned) {
    return absl::InvalidArgumentError(absl::StrFormat(
        "a route that arrived unsigned is never signed (%s)%s", parsed.detail,
        parsed.path.size() > 0 || parsed.has_as_path ? "" : "; set originate if it is your own"));
  }
  return OutgoingRoute{.prefix = *parsed.prefix, .path = parsed.path};
}

absl::StatusOr<Extension> Extension::Create(const OutgoingRoute& route, uint32_t signer_as,
                                            const Target& target) {
  RETURN_IF_ERROR(CheckTarget(signer_as, target));
  Extension extension(route,
                      {.pcount = static_cast<uint8_t>(target.pcount),
                       .flags = target.in_confederation ? kConfedSegmentFlag : uint8_t{0},
                       .asn = signer_as},
                      target.asn);
  if (!target.in_confederation) {
    ASSIGN_OR_RETURN(extension.route_.path, LeaveConfederation(route.path));
  }
  if (const Path& older = extension.route_.path; older.size() > 0) {
    // The hop with which a route enters a confederation may bear its first member's number.
    const Segment newest = older.segment(0);
    if (newest.asn == signer_as && !(newest.in_confederation() && newest.pcount == 0)) {
      return BadInput("the newest hop is already AS", signer_as,
                      "'s; sign the route as it was received, and prepend with pcount");
    }
  }
  if (extension.max_size() > MaxPathSize(route.prefix)) {
    return absl::InvalidArgumentError("with one more hop the path would not fit a BGP message");
  }
  return extension;
}

crypto::Digest Extension::ComputeDigest(std::vector<uint8_t>& scratch) const {
  scratch.resize(std::max(scratch.size(), HopReader::ScratchSize(route_.path)));
  const Hop hop{.signed_octets =
                    WriteSignedOctets(target_as_, segment_, route_.path, route_.prefix, scratch)};
  return hop.ComputeDigest();
}

size_t Extension::max_size() const {
  return 2 + kSegmentSize + route_.path.segments().size() + 3 + kSignatureHeaderSize +
         kMaxSignatureSize + route_.path.signatures().size();
}

ByteView Extension::Write(ByteView ski, ByteView signature, std::span<uint8_t> out) const {
  CHECK(ski.size() == kSkiSize && signature.size() <= kMaxSignatureSize &&
        out.size() >= max_size());
  const Path& older = route_.path;
  uint8_t* at = StoreU16(out.data(), 2 + kSegmentSize + older.segments().size());
  at = StoreBytes(StoreSegment(at, segment_), older.segments());

  at = StoreU16(at, 3 + kSignatureHeaderSize + signature.size() + older.signatures().size());
  at = StoreU8(at, kSuiteP256);
  at = StoreBytes(StoreU16(StoreBytes(at, ski), signature.size()), signature);
  return {out.data(), StoreBytes(at, older.signatures())};
}

}  // namespace pathseal::bgpsec
