// What the schemes share. Not for other packages.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <span>
#include <stdexcept>
#include <type_traits>

#include "base/bytes.h"
#include "crypto/base/backend.h"
#include "crypto/base/secret.h"
#include "crypto/curves/curve.h"
#include "crypto/scheme/broken_rule.h"
#include "crypto/scheme/nonce.h"

namespace pathseal::crypto {

// For a caller's bug, or a failure after which no key is safe.
inline void Require(bool condition, const char* rule) {
  if (condition) return;
  if (broken_rules_throw) throw std::logic_error(rule);
  std::fprintf(stderr, "Pathseal stops: %s\n", rule);
  std::abort();
}

// One operation alone would leave the other lanes idle, and is faster in machine words.
// Not for work with key tables, which belong to their back end.
inline const KernelTable& KernelsFor(const Curve& curve, Backend backend, size_t items) {
  return curve.kernels(items > 1 ? backend : std::min(backend, Backend::kScalar));
}

// For multiplying any point. A binary curve's kernels find work for the lanes even in one item.
inline const KernelTable& PointKernelsFor(const Curve& curve, Backend backend, size_t items) {
  return curve.is_binary() ? curve.kernels(backend) : KernelsFor(curve, backend, items);
}

// How deep the secret kernels' stacks go, with room to spare. A test checks both.
inline size_t MultiplyStackBytes(const Curve& curve) { return curve.field_bytes() << 10; }
inline size_t SignStackBytes(const Curve& curve, size_t items) {
  return std::max<size_t>(32, curve.field_bytes()) * (items > 1 ? 256 : 64);
}

// The leftmost `bits` of `bytes`. Constant-time in their values.
inline Integer LeadingBits(ByteView bytes, size_t bits) {
  const size_t size = std::min(bytes.size(), (bits + 7) / 8);
  const Integer value = FromBigEndian(bytes.first(size));
  return 8 * size > bits ? ShiftRight(value, 8 * size - bits) : value;
}

inline Integer DigestToScalar(const Curve& curve, ByteView digest) {
  return ReduceOnce(LeadingBits(digest, curve.order_bits), curve.n);
}

// 1 if `value` lies in [1, limit-1], and otherwise 0.
inline uint64_t IsInRange(const Integer& value, const Integer& limit) {
  return IsLess(value, limit) & (IsZero(value) ^ 1);
}

// A value as it lies in memory.
template <class T>
  requires std::has_unique_object_representations_v<T>
ByteView BytesOf(const T& value) {
  return {reinterpret_cast<const uint8_t*>(&value), sizeof value};
}

class NonceAccess {
 public:
  // Makes out[i] from the scalar k[i].
  static void Make(const Curve& curve, Backend backend, std::span<const Integer> k,
                   std::span<Nonce> out);

  static const NonceValues& Open(const Nonce& nonce, const Curve& curve) {
    Require(nonce.curve_ == &curve, "a nonce was already spent, or is of another curve");
    return *nonce.values_;
  }

  static void Spend(Nonce& nonce) {
    nonce.curve_ = nullptr;
    nonce.values_.Clear();
  }
};

}  // namespace pathseal::crypto
