// Compile-time arithmetic, so that a curve's file need give nothing but its parameters.
#pragma once

#include <cstddef>
#include <cstdint>

#include "crypto/base/integer.h"

namespace pathseal::crypto {

constexpr Integer Sum(Integer a, const Integer& b) {
  AddWords(a, b, a);
  return a;
}

constexpr Integer Difference(Integer a, const Integer& b) {
  SubtractWords(a, b, a);
  return a;
}

constexpr Integer PowerOfTwo(size_t exponent) {
  Integer out{};
  out[exponent / 64] = uint64_t{1} << exponent % 64;
  return out;
}

constexpr Integer Multiple(const Integer& a, uint64_t factor) {
  Integer out;
  Uint128 carry = 0;
  for (size_t i = 0; i < kMaxWords; ++i) {
    carry += Uint128{a[i]} * factor;
    out[i] = static_cast<uint64_t>(carry);
    carry >>= 64;
  }
  return out;
}

// 2^exponent mod m, for an odd m with at most `exponent` bits.
consteval Integer PowerOfTwoMod(size_t exponent, const Integer& m) {
  size_t reached = BitLengthVartime(m) - 1;
  Integer out = PowerOfTwo(reached);
  for (; reached < exponent; ++reached) {
    out = Sum(out, out);
    Integer less;
    if (SubtractWords(out, m, less) == 0) out = less;
  }
  return out;
}

// -1/odd mod 2^64. Each of Newton's steps doubles the correct bits, from three.
constexpr uint64_t NegatedInverse(uint64_t odd) {
  uint64_t inverse = odd;
  for (int step = 0; step < 5; ++step) inverse *= 2 - odd * inverse;
  return -inverse;
}

// What Montgomery reduction by digits of `kDigitBits` needs to know about a modulus.
template <const Integer& kModulus, size_t kDigitBits, size_t kDigits>
struct Montgomery {
  static constexpr uint64_t kFactor =
      NegatedInverse(kModulus[0]) << (64 - kDigitBits) >> (64 - kDigitBits);

  // Gueron and Krasnov: if m = -1 modulo the digit base, the quotient digit q is the low digit
  // itself, and t + q*m = (t - q) + q*(m + 1). For P-256, m + 1 is mostly zero digits.
  static constexpr bool kFriendly = kFactor == 1;
  static constexpr Integer kAddend = kFriendly ? Sum(kModulus, {1}) : kModulus;

  // R mod m and R^2 mod m.
  static constexpr Integer kR = PowerOfTwoMod(kDigitBits * kDigits, kModulus);
  static constexpr Integer kRSquared = PowerOfTwoMod(2 * kDigitBits * kDigits, kModulus);
};

}  // namespace pathseal::crypto
