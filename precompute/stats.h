// Snapshots of the precomputation, for metrics. Counts run from the start of the process.
#pragma once

#include <cstddef>
#include <cstdint>

#include "crypto/curves/curve.h"

namespace pathseal::precompute {

struct NoncePoolStats {
  const crypto::Curve* curve = nullptr;
  size_t depth = 0;      // Nonces ready now.
  size_t capacity = 0;   // Zero until the curve has a signing key.
  bool refused = false;  // For lack of locked memory.
  uint64_t misses = 0;   // Nonces that a request had to compute itself.
};

struct TableCacheStats {
  uint64_t hits = 0;    // Verifications with a table.
  uint64_t misses = 0;  // Verifications without.
  uint64_t builds = 0;
  uint64_t evictions = 0;
  size_t tables = 0;
  size_t bytes = 0;  // Taken from the system; never above `budget_bytes`.
  size_t budget_bytes = 0;
};

struct HopCacheStats {
  uint64_t hits = 0;    // Hops that were known, or came twice in a batch.
  uint64_t misses = 0;  // Hops that were verified.
  uint64_t evictions = 0;
  size_t hops = 0;
  size_t bytes = 0;  // Never above `budget_bytes`.
  size_t budget_bytes = 0;
};

}  // namespace pathseal::precompute
