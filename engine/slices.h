// How many items make a slice of about 0.3 ms, which is as long as a lone call should wait for a
// CPU.
#pragma once

#include <algorithm>
#include <cstddef>

#include "crypto/base/backend.h"

namespace pathseal::engine {

// For curve operations, of which the vector back end does `on_vector` in that time. The others take
// four to eight times as long, but still smaller slices would share their inversions badly.
constexpr size_t CurveSliceSize(crypto::Backend backend, size_t on_vector) {
  return backend == crypto::Backend::kVector ? on_vector : on_vector / 4;
}

// For `items` that hash `total_bytes` between them.
inline size_t HashingSliceSize(size_t items, size_t total_bytes) {
  constexpr size_t kBytesPerSlice = size_t{256} << 10;
  return std::max<size_t>(1, items / (1 + total_bytes / kBytesPerSlice));
}

}  // namespace pathseal::engine
