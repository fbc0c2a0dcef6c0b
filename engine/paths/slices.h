// How the hashing of paths is shared among the workers.
#pragma once

#include <algorithm>
#include <cstddef>

namespace pathseal::engine {

// How many of `items`, which hash `total_bytes` between them, take about 0.3 ms.
inline size_t HashingSliceSize(size_t items, size_t total_bytes) {
  constexpr size_t kBytesPerSlice = size_t{256} << 10;
  return std::max<size_t>(1, items / (1 + total_bytes / kBytesPerSlice));
}

}  // namespace pathseal::engine
