// Originating and extending paths (RFC 8205, sections 4.2 and 4.3). The caller signs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/bytes.h"
#include "bgpsec/path.h"
#include "bgpsec/prefix.h"
#include "bgpsec/route.h"
#include "crypto/scheme/hash.h"

namespace pathseal::bgpsec {

// A DER signature on P-256.
inline constexpr size_t kMaxSignatureSize = 72;

// The peer to which a route goes.
struct Target {
  uint32_t asn = 0;
  uint32_t pcount = 1;
  bool in_confederation = false;  // Without it, the leading confederation segments are stripped.
};

// A route that may be signed. Points into the route's bytes.
struct OutgoingRoute {
  Prefix prefix;
  Path path;  // No hops for an origination.
};

// Refuses a malformed route, one that arrived unsigned, and `originate` on one that has a path.
absl::StatusOr<OutgoingRoute> PrepareToSign(const Route& route);

// One more hop on a path, lacking only its signature. Blocks of other suites are dropped.
class Extension {
 public:
  // Refuses a bad target, an iBGP peer, and a path that would outgrow a BGP message.
  static absl::StatusOr<Extension> Create(const OutgoingRoute& route, uint32_t signer_as,
                                          const Target& target);

  // What to sign. `scratch` only spares allocations.
  crypto::Digest ComputeDigest(std::vector<uint8_t>& scratch) const;

  // Of the new attribute value, with the longest signature.
  size_t max_size() const;

  // Writes the new attribute value at the start of `out`, which has max_size() bytes or more.
  ByteView Write(ByteView ski, ByteView signature, std::span<uint8_t> out) const;

 private:
  Extension(const OutgoingRoute& route, Segment segment, uint32_t target_as)
      : route_(route), segment_(segment), target_as_(target_as) {}

  OutgoingRoute route_;
  Segment segment_;
  uint32_t target_as_;
};

}  // namespace pathseal::bgpsec
