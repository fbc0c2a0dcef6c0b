// A bounded sample of the routes that have failed lately, for `pathseal failures`.
#pragma once

#include <cstddef>
#include <deque>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/time/time.h"
#include "bgpsec/route.h"
#include "engine/paths/validate.h"

namespace pathseal::server {

struct FailedRoute {
  absl::Time time;
  std::string caller;
  std::string bytes;    // Which `route` views.
  bgpsec::Route route;  // With its session.
  engine::PathResult result;
};

// Thread-safe. It keeps the routes that are not valid or malformed.
class FailedRoutes {
 public:
  // All of them fit a page of 1 MiB.
  static constexpr size_t kMostRoutes = 200, kMostBytes = 768 << 10;
  // Of one peer, failing AS and fault. So a flood from one hides no other.
  static constexpr size_t kMostAlike = 3;
  // Of different kinds, since each is copied.
  static constexpr size_t kMostFromABatch = 8;

  void Sample(std::string_view caller, const engine::ValidatePathsRequest& request,
              std::span<const engine::PathResult> results);

  // The newest first.
  std::vector<std::shared_ptr<const FailedRoute>> List() const;

 private:
  void Keep(std::shared_ptr<const FailedRoute> failure);

  mutable std::mutex mutex_;
  std::deque<std::shared_ptr<const FailedRoute>> routes_;
};

}  // namespace pathseal::server
