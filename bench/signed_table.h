// A made-up routing table of any size, with every path signed.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "rpki/key_set.h"

namespace pathseal::bench {

// A path is the one peer and three ASes drawn by Zipf's law, which is about as skewed as a real
// table. Unlike there, neighbouring routes share no more ASes than distant ones.
struct SignedTable {
  static constexpr uint32_t kLocalAs = 4'200'000'000;
  static constexpr uint32_t kPeerAs = kLocalAs + 1;
  static constexpr size_t kHops = 4;
  static constexpr size_t kRoutesPerBatch = 1024;
  static constexpr size_t kRoutes = 300'000, kKeys = 30'000;  // The largest in use.

  struct Route {
    std::string nlri;  // IPv4.
    std::string path;
  };

  // Made on first use.
  static const SignedTable& Of(size_t route_count, size_t key_count);

  SignedTable(size_t route_count, size_t key_count);

  std::vector<rpki::RouterKey> keys;
  std::vector<Route> routes;
};

}  // namespace pathseal::bench
