// What all requests share: deadlines, errors of single items and counts of results.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "crypto/curves/curve.h"

namespace pathseal::engine {

inline constexpr size_t kMaxItemErrors = 1024;

// Whether the caller still wants an answer. The default waits for ever.
struct Call {
  // DEADLINE_EXCEEDED, CANCELLED, the error of `precondition`, or OK.
  absl::Status Check() const;
  absl::Status CheckDeadline() const;  // Cheaper, and safe on any thread.

  std::chrono::system_clock::time_point deadline = std::chrono::system_clock::time_point::max();
  std::function<bool()> is_cancelled;          // Optional. Asked on the calling thread only.
  std::function<absl::Status()> precondition;  // Likewise.
  size_t share = 0;  // Calls with the same number divide one share of the workers' time.
};

struct ItemError {
  uint32_t index;
  absl::Status status;
};

// The first kMaxItemErrors of a batch, in order.
using ItemErrors = std::vector<ItemError>;

// Drops the error if the list is full.
void AddItemError(ItemErrors& errors, size_t index, absl::Status status);

// How the items of one batch on one curve ended. Skipped items are not counted.
struct Tally {
  const crypto::Curve* curve = nullptr;  // Null for items whose key could not be read.
  uint32_t ok = 0;
  uint32_t rejected = 0;
  uint32_t errors = 0;
};

// The entry for `curve`, which is added if need be.
Tally& TallyFor(std::vector<Tally>& tallies, const crypto::Curve* curve);

}  // namespace pathseal::engine
