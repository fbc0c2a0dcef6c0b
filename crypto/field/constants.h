// Compile-time arithmetic, so that a curve's file need give nothing but its parameters.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "crypto/base/integer.h"

namespace pathseal::crypto {

constexpr Integer Multiple(const Integer& a, uint64_t factor) {
  return Product<1, kMaxWords>({factor}, a);
}

// Of a number that is not zero.
constexpr size_t TrailingZeros(const Integer& a) {
  size_t count = 0;
  while (BitsAt(a, count, 1) == 0) ++count;
  return count;
}

struct Division {
  Integer quotient, remainder;
};

// Divides a * 2^shift by m, for a < m.
consteval Division DivideShifted(const Integer& a, size_t shift, const Integer& m) {
  Division out = {{}, a};
  for (size_t bit = shift; bit-- > 0;) {
    out.remainder = Sum(out.remainder, out.remainder);
    Integer less;
    if (SubtractWords(out.remainder, m, less) != 0) continue;
    out.remainder = less;
    if (bit < 64 * kMaxWords) out.quotient[bit / 64] |= uint64_t{1} << bit % 64;
  }
  return out;
}

// 2^exponent mod m, for an odd m with at most `exponent` bits.
consteval Integer PowerOfTwoMod(size_t exponent, const Integer& m) {
  const size_t top = BitLengthVartime(m) - 1;
  return DivideShifted(PowerOfTwo(top), exponent - top, m).remainder;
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
  // -1/m modulo the digit base. A low digit times this is the q for which adding q*m clears it.
  static constexpr uint64_t kFactor =
      NegatedInverse(kModulus[0]) << (64 - kDigitBits) >> (64 - kDigitBits);

  // Gueron and Krasnov call m "Montgomery-friendly" if it is -1 modulo the digit base. The digit q
  // that clears t's low digit is then that digit itself, and t + q*m = (t - q) + q*(m + 1). So
  // reduction drops the digit, and multiplies by m + 1, which for P-256 is mostly zero digits.
  static constexpr bool kFriendly = kFactor == 1;
  static constexpr Integer kAddend = kFriendly ? Sum(kModulus, {1}) : kModulus;

  // R = 2^kRadixBits; then R mod m and R^2 mod m.
  static constexpr size_t kRadixBits = kDigitBits * kDigits;
  static constexpr Integer kR = PowerOfTwoMod(kRadixBits, kModulus);
  static constexpr Integer kRSquared = DivideShifted(kR, kRadixBits, kModulus).remainder;
};

// Montgomery's addend as the difference of two numbers, `added` and `subtracted`. Most standard
// primes are a few powers of two, some of them subtracted. Plain digits spell those as runs of
// ones, each digit of which costs a multiplication. Signed digits turn a run into zeros.
template <size_t kDigits>
struct SparseDigits {
  std::array<uint64_t, kDigits> added{}, subtracted{};
  Integer all_subtracted{};  // The value of those digits; below addend / 2^24.

  constexpr size_t CountAbove(uint64_t least) const {
    size_t count = 0;
    for (size_t i = 0; i < kDigits; ++i) count += added[i] + subtracted[i] > least;
    return count;
  }
};

// Signed digits if they leave fewer digits above 1, and otherwise plain ones. The lowest digit is
// never subtracted, and nor is one near the top, which keeps all_subtracted small.
template <size_t kDigits>
consteval SparseDigits<kDigits> Sparsest(const Integer& addend, size_t digit_bits) {
  const uint64_t base = uint64_t{1} << digit_bits;
  SparseDigits<kDigits> plain, sparse;
  uint64_t carry = 0;
  for (size_t i = 0; i < kDigits; ++i) {
    plain.added[i] = BitsAt(addend, i * digit_bits, digit_bits);
    const uint64_t digit = plain.added[i] + carry;
    const bool is_low = (i + 1) * digit_bits + 24 < BitLengthVartime(addend);
    carry = digit == base || (i > 0 && is_low && digit > base / 2);
    (carry != 0 ? sparse.subtracted : sparse.added)[i] = carry != 0 ? base - digit : digit;
    sparse.all_subtracted =
        Sum(sparse.all_subtracted, Multiple(PowerOfTwo(i * digit_bits), sparse.subtracted[i]));
  }
  return sparse.CountAbove(1) < plain.CountAbove(1) ? sparse : plain;
}

}  // namespace pathseal::crypto
