// The table of RPCs: who may call each, and what answers it.
#pragma once

#include <span>
#include <string_view>

#include "absl/status/status.h"
#include "server/handlers.h"

namespace pathseal::server {

enum class Access {
  kOpen,        // Touches no private key, and changes nothing.
  kRestricted,  // Everything else.
};

enum class Cost {
  kByItems,  // A request of few items is over in microseconds.
  kSlow,     // Even a small request may wait for the disk, or has a long answer.
};

struct Method {
  std::string_view name;  // Unique across the services.
  Access access;
  Handler* handler;  // Null for WatchRouterKeys, which answers changes and not requests.
  Cost cost = Cost::kByItems;
};

// The server does not start if an RPC of the API is missing here.
std::span<const Method> AllMethods();

// What is known about whoever calls through one listener.
enum class Caller {
  kOwner,      // Came through the socket, which only the server's user can open.
  kAnonymous,  // Came over plaintext TCP.
};

// The one access check. Every call of the API passes it before its request is looked at.
absl::Status Authorize(Caller caller, const Method& method);

}  // namespace pathseal::server
