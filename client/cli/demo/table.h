// A made-up routing table, shaped like the one that a router gets from its transit provider.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "bgpsec/prefix.h"

namespace pathseal::demo {

// The best paths to one router form a tree. Every route enters it at its origin and is passed up.
struct Table {
  static constexpr uint32_t kReceiverAs = 4'200'000'000;
  static constexpr uint32_t kPeerAs = kReceiverAs + 1;  // The root.

  struct As {
    uint32_t asn;
    uint32_t next_as;              // To which it announces.
    std::vector<uint32_t> routes;  // That start at it or pass through it; never none.
  };
  struct Route {
    bgpsec::Prefix prefix;
    uint32_t hops;
  };

  std::vector<std::vector<As>> levels;  // The root first.
  std::vector<Route> routes;
};

inline constexpr size_t kMostRoutes = 1'250'000;  // About today's full table.

// The same size gives the same table.
Table GenerateTable(size_t routes);

}  // namespace pathseal::demo
