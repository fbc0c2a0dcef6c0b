// Validation of a batch of BGPsec routes (RFC 8205, section 5).
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "bgpsec/route.h"
#include "engine/call.h"
#include "engine/verifier.h"
#include "precompute/hop_cache.h"
#include "rpki/router_key.h"

namespace pathseal::engine {

struct ValidatePathsRequest {
  std::optional<bgpsec::Session> session;  // May be absent if the routes bring their own.
  std::span<const bgpsec::Route> routes;
};

enum class PathFault : uint8_t { kNone, kBadSignature, kKeyNotFound };

struct PathResult {
  bgpsec::PathState state = bgpsec::PathState::kError;
  PathFault fault = PathFault::kNone;  // With kNotValid.
  bool resets_session = false;         // With kMalformed.
  uint32_t failing_as = 0;             // With kNotValid: the newest hop that fails.
  std::string detail;                  // Empty when valid.
};

// A path's hops count from the newest to the first that fails.
struct HopTally {
  uint64_t valid = 0;
  uint64_t bad_signature = 0;
  uint64_t key_not_found = 0;
};

struct ValidatePathsResult {
  std::vector<PathResult> results;  // One per route.
  Tally tally;                      // kValid is ok, kError an error, any other state rejected.
  HopTally hops;
};

// Every key of an AS under an SKI of 20 bytes. It is asked on the runner's threads, and the keys
// must stay where they are until the validation returns.
using FindKeys = absl::FunctionRef<std::span<const rpki::RouterKey>(uint32_t asn, ByteView ski)>;

// Hops of all routes share the lanes. One that `known_hops` has is not verified again, but its key
// is looked up as for any other. Fails as a whole for a bad session, too many routes, or when
// `call` ends. A missing key is a verdict, so do not call it while the keys are unknown.
absl::StatusOr<ValidatePathsResult> ValidatePaths(Verifier& verifier,
                                                  precompute::HopCache& known_hops,
                                                  const Call& call, FindKeys find_keys,
                                                  const ValidatePathsRequest& request);

}  // namespace pathseal::engine
