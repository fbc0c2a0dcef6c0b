// The table of RPCs: what right each needs, and what answers it.
#pragma once

#include <span>
#include <string_view>

#include "server/access/policy.h"
#include "server/handlers.h"

namespace pathseal::server {

enum class Cost {
  kByItems,    // A request of few items is over in microseconds.
  kByTargets,  // The same, but each item is done once for each target.
  kSlow,       // Even a small request may wait for the disk.
  kPage,       // A small request has a long answer.
};

struct Method {
  // Its request's first field then names the key that the right must cover.
  bool names_key() const { return right != Right::kNone && cost != Cost::kPage; }

  std::string_view name;  // Unique across the services.
  Right right;
  Handler* handler;  // Null for WatchRouterKeys, which answers changes and not requests.
  Cost cost = Cost::kByItems;
};

// The server does not start if an RPC of the API is missing here.
std::span<const Method> AllMethods();

}  // namespace pathseal::server
