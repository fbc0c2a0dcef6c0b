// How many items make a slice of about 0.3 ms, which is as long as a lone call should wait for a
// CPU.
#pragma once

#include <algorithm>
#include <cstddef>

#include "crypto/base/backend.h"
#include "crypto/curves/curve.h"

namespace pathseal::engine {

// For curve operations, of which the vector back end does `on_vector` in that time on 256 bits. The
// time grows about as the cube of the size. Narrower back ends take longer than their lanes alone
// would say, but still smaller slices would share their inversions badly.
inline size_t CurveSliceSize(const crypto::Curve& curve, crypto::Backend backend,
                             size_t on_vector) {
  constexpr size_t kLanes = 8;
  const double growth = std::max(1.0, curve.field_bits / 256.0);
  const size_t vectors = std::max(2.0, on_vector / (growth * growth * growth) / kLanes);
  const crypto::Backend in_use = curve.BackendUnder(backend);
  if (in_use == crypto::Backend::kVector) return vectors * kLanes;
  return vectors * (in_use == crypto::Backend::kAvx2 ? kLanes / 2 : kLanes / 4);
}

// For parsing keys, whose curves are not yet known. The dearest is a compressed point on a large
// prime curve, at a square root each.
inline constexpr size_t kKeysPerSlice = 32;

inline constexpr size_t kBytesPerSlice = size_t{256} << 10;  // To hash.

// For `items` that hash `total_bytes` between them.
inline size_t HashingSliceSize(size_t items, size_t total_bytes) {
  return std::max<size_t>(1, items / (1 + total_bytes / kBytesPerSlice));
}

}  // namespace pathseal::engine
