// What each side is told in its OPEN, and what then holds between the two.
#pragma once

#include <chrono>
#include <cstddef>
#include <optional>

#include "gateway/bgp/open.h"

namespace pathseal::gateway {

// `after_start` says that the session has not been up since the gateway started.
Open OpenForRouter(Open neighbours, bool after_start);
Open OpenForNeighbour(Open routers, bool signs, bool after_start);

// From the OPENs on the neighbour's connection.
struct Agreement {
  Agreement(const Open& ours, const Open& theirs);

  // For a session that must have BGPsec on every family (RFC 8205, section 7.1).
  std::optional<Fault> RequireBgpsec() const;

  Families families, signed_in, signed_out, neighbour_validates;
  Families offered_to_sign;
  size_t longest_message;
  std::chrono::seconds hold;  // Zero for none.

  // What the router keeps of the neighbour's routes after a bare close, and for how long.
  bool restarts_gracefully;
  Families kept;
  std::chrono::seconds restart_time{0};
  Families kept_from_before;  // And whose stale routes it goes on keeping until End-of-RIB.
};

}  // namespace pathseal::gateway
