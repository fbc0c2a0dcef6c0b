// The size of a batch, on which the API, its codec and the engine agree.
#pragma once

#include <cstddef>
#include <string_view>

#include "base/status.h"

namespace pathseal {

inline constexpr size_t kLongestKeyName = 128;
inline constexpr size_t kLongestDigest = 128;  // Of one that names no hash.

inline constexpr size_t kMaxBatchItems = 65'536;
inline constexpr size_t kMaxMessageBytes = size_t{32} << 20;

// INVALID_ARGUMENT above kMaxBatchItems. `what` is a plural, such as "routes".
inline absl::Status CheckBatchSize(size_t count, std::string_view what) {
  if (count <= kMaxBatchItems) return absl::OkStatus();
  return BadInput("the batch has ", count, " ", what, "; the limit is ", kMaxBatchItems);
}

}  // namespace pathseal
