// What the schemes share. Not for other packages.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <span>

#include "crypto/base/backend.h"
#include "crypto/base/bytes.h"
#include "crypto/base/secret.h"
#include "crypto/curves/curve.h"
#include "crypto/scheme/nonce.h"

namespace pathseal::crypto {

// For a caller's bug, or a failure after which no key is safe.
inline void Require(bool condition, const char* rule) {
  if (condition) return;
  std::fprintf(stderr, "Pathseal stops: %s\n", rule);
  std::abort();
}

// One operation alone would leave the other lanes idle, and is faster in machine words.
// Not for work with key tables, which belong to their back end.
inline const KernelTable& KernelsFor(const Curve& curve, Backend backend, size_t items) {
  return curve.kernels(items > 1 ? backend : std::min(backend, Backend::kScalar));
}

// How deep the secret kernels' stacks go, with room to spare. A test checks both.
inline constexpr size_t kMultiplyStackBytes = 32 << 10;
constexpr size_t SignStackBytes(size_t items) { return items > 1 ? 8 << 10 : 2 << 10; }

// The leftmost bits of `bytes`, as many as the order has. Constant-time in their values.
inline Integer LeadingBits(const Curve& curve, ByteView bytes) {
  const size_t size = std::min(bytes.size(), curve.order_bytes());
  const Integer value = FromBigEndian(bytes.first(size));
  return 8 * size > curve.order_bits ? ShiftRight(value, 8 * size - curve.order_bits) : value;
}

inline Integer DigestToScalar(const Curve& curve, ByteView digest) {
  return ReduceOnce(LeadingBits(curve, digest), curve.n);
}

// 1 if `value` lies in [1, n-1], and otherwise 0.
inline uint64_t IsScalar(const Curve& curve, const Integer& value) {
  return IsLess(value, curve.n) & (IsZero(value) ^ 1);
}

// Both come from the system's generator, through OpenSSL. The scalars are uniform in [1, n-1].
void FillWithSecretBytes(std::span<uint8_t> out);
SecretVector<Integer> RandomScalars(const Curve& curve, size_t count);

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
