// Kinds of work that must not wait for each other.
#pragma once

#include <cstddef>

namespace pathseal::server {

// On each listener, each lane has its own threads and its own share of the workers' time. One item
// can cost a hundred times another, so no count of items would keep routes moving.
enum class Lane {
  kRoutes,     // BGPsec paths.
  kFewRoutes,  // So few of them that they need not wait for memory either.
  kCurves,     // Signatures and key agreement, on any curve.
  kKeys,       // Managing and listing keys, which may wait for the disk.
};

inline constexpr size_t kLanes = 4;

}  // namespace pathseal::server
