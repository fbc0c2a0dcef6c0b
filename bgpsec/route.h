// Routes as callers hand them over, and the checks that come before any signature.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "base/bytes.h"
#include "bgpsec/path.h"
#include "bgpsec/prefix.h"

namespace pathseal::bgpsec {

// The BGP session on which routes arrived.
struct Session {
  bool operator==(const Session&) const = default;

  uint32_t local_as = 0;
  uint32_t peer_as = 0;  // local_as means iBGP.
  bool allow_pcount_zero = false;
  bool peer_in_confederation = false;
  uint32_t confederation_id = 0;  // What signatures from outside name as their target; 0 for none.
  bool skip_peer_check = false;
  uint32_t allow_own_as = 0;  // How often local_as may appear in a path.
};

// InvalidArgument if a required AS number is missing.
absl::Status CheckSession(const Session& session);

// Either `update`, or `afi`, `safi`, `nlri` and `bgpsec_path`. Nothing in it has been checked.
struct Route {
  ByteView update;
  uint32_t afi = 0;
  uint32_t safi = 0;  // Unicast when 0.
  ByteView nlri;
  ByteView bgpsec_path;
  bool originate = false;          // Signing: start a new path.
  bool add_path = false;           // Path identifiers precede the NLRI in `update`.
  std::optional<Session> session;  // Validation: replaces the batch's.
};

enum class PathState : uint8_t {
  kValid,
  kNotValid,
  kUnsigned,   // No BGPsec_PATH, or no block in a supported suite.
  kMalformed,  // Does not parse, or fails a check of section 5.2.
  kNoRoute,    // The UPDATE announces nothing.
  kError,      // The caller's mistake, not the peer's.
};

// A route as far as it can be judged without keys.
struct ParsedRoute {
  PathState state = PathState::kValid;  // kValid: only the signatures are left. Never kNotValid.
  std::string detail;                   // The cause of any other state.
  std::optional<Prefix> prefix;         // Set if the route parsed and has exactly one.
  Path path;                            // Has hops if the route has a BGPsec_PATH that parsed.
  bool resets_session = false;          // With kMalformed: withdrawing the routes is not enough.
  bool has_as_path = false;             // One that is not empty.
};

// Makes the checks of section 5.2 that need no session: 1, 3 and 4. Points into the route's bytes.
ParsedRoute ParseRoute(const Route& route);

// Makes every check of section 5.2 on a route that arrived on `session`. Ignores route.session.
ParsedRoute ReceiveRoute(const Route& route, const Session& session);

// The AS to which the newest hop of `path` must have signed.
uint32_t ReceiverOf(const Path& path, const Session& session);

}  // namespace pathseal::bgpsec
