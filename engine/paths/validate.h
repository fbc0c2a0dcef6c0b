// Validation of a batch of BGPsec routes (RFC 8205, section 5).
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "bgpsec/route.h"
#include "engine/call.h"
#include "engine/engine.h"
#include "rpki/key_set.h"

namespace pathseal::engine {

struct ValidatePathsRequest {
  std::optional<bgpsec::Session> session;  // May be absent if the routes bring their own.
  std::span<const bgpsec::Route> routes;
};

enum class PathFault : uint8_t { kNone, kBadSignature, kKeyNotFound };

struct PathResult {
  bgpsec::PathState state = bgpsec::PathState::kError;
  PathFault fault = PathFault::kNone;  // With kNotValid.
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

// Hops of all routes share the lanes. Take `keys` from rpki::RouterKeys::ForValidation.
// Fails as a whole for a bad session, too many routes, or when `call` ends.
absl::StatusOr<ValidatePathsResult> ValidatePaths(Engine& engine, const Call& call,
                                                  const rpki::KeySet& keys,
                                                  const ValidatePathsRequest& request);

}  // namespace pathseal::engine
