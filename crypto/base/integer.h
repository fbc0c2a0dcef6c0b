// Plain unsigned integers, the form in which numbers enter and leave the kernels.
// Everything here is constant-time in its operands' values unless its name says Vartime.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <type_traits>

#include "base/bytes.h"

namespace pathseal::crypto {

using Uint128 = unsigned __int128;

// Room for the widest standard curve, which has 571 bits.
inline constexpr size_t kMaxWords = 9;
inline constexpr size_t kMaxBytes = 8 * kMaxWords;

// Least significant word first. Words that a curve does not need are zero.
using Integer = std::array<uint64_t, kMaxWords>;

// Hides a value from the optimiser, which could otherwise turn a mask back into a branch.
constexpr uint64_t Opaque(uint64_t value) {
#if !__has_feature(memory_sanitizer)  // It takes any input of an asm statement for a leak.
  if (!std::is_constant_evaluated()) asm("" : "+r"(value));
#endif
  return value;
}

// out = a + b; returns the carry. `out` may be an operand.
template <size_t N>
constexpr uint64_t AddWords(const std::array<uint64_t, N>& a, const std::array<uint64_t, N>& b,
                            std::array<uint64_t, N>& out) {
  unsigned long long carry = 0;
  for (size_t i = 0; i < N; ++i) out[i] = __builtin_addcll(a[i], b[i], carry, &carry);
  return carry;
}

// out = a - b; returns the borrow. `out` may be an operand.
template <size_t N>
constexpr uint64_t SubtractWords(const std::array<uint64_t, N>& a, const std::array<uint64_t, N>& b,
                                 std::array<uint64_t, N>& out) {
  unsigned long long borrow = 0;
  for (size_t i = 0; i < N; ++i) out[i] = __builtin_subcll(a[i], b[i], borrow, &borrow);
  return borrow;
}

// Both wrap around.
constexpr Integer Sum(Integer a, const Integer& b) {
  AddWords(a, b, a);
  return a;
}

constexpr Integer Difference(Integer a, const Integer& b) {
  SubtractWords(a, b, a);
  return a;
}

// The low kOut words of the product of a's low kA words and b's low kB.
template <size_t kA = kMaxWords, size_t kB = kMaxWords, size_t kOut = kMaxWords>
constexpr Integer Product(const Integer& a, const Integer& b) {
  Integer out{};
  for (size_t i = 0; i < kA; ++i) {
    Uint128 carry = 0;
    for (size_t j = 0; j <= kB && i + j < kOut; ++j) {
      if (j < kB) carry += Uint128{a[i]} * b[j] + out[i + j];
      out[i + j] = static_cast<uint64_t>(carry);
      carry >>= 64;
    }
  }
  return out;
}

// `bit` ? a : b, for a bit that is 0 or 1.
template <size_t N>
constexpr std::array<uint64_t, N> SelectWords(uint64_t bit, const std::array<uint64_t, N>& a,
                                              const std::array<uint64_t, N>& b) {
  const uint64_t mask = Opaque(-bit);
  std::array<uint64_t, N> out;
  for (size_t i = 0; i < N; ++i) out[i] = b[i] ^ (mask & (a[i] ^ b[i]));
  return out;
}

// These two return 0 or 1, not bool: the answer is as secret as the operands.
constexpr uint64_t IsLess(const Integer& a, const Integer& b) {
  Integer difference;
  return SubtractWords(a, b, difference);
}

constexpr uint64_t IsZero(const Integer& a) {
  uint64_t any = 0;
  for (const uint64_t word : a) any |= word;
  return ((any | -any) >> 63) ^ 1;
}

// a mod m, for a < 2m.
constexpr Integer ReduceOnce(const Integer& a, const Integer& m) {
  Integer difference;
  const uint64_t borrow = SubtractWords(a, m, difference);
  return SelectWords(borrow, a, difference);
}

// Bits [start, start + count) of `a`, for count <= 64. The positions are public.
constexpr uint64_t BitsAt(const Integer& a, size_t start, size_t count) {
  const size_t word = start / 64;
  const uint64_t low = word < kMaxWords ? a[word] : 0;
  const uint64_t high = word + 1 < kMaxWords ? a[word + 1] : 0;
  return static_cast<uint64_t>((Uint128{high} << 64 | low) >> start % 64 &
                               ((Uint128{1} << count) - 1));
}

constexpr Integer ShiftRight(const Integer& a, size_t bits) {
  Integer out;
  for (size_t i = 0; i < kMaxWords; ++i) out[i] = BitsAt(a, 64 * i + bits, 64);
  return out;
}

constexpr size_t BitLengthVartime(const Integer& a) {
  for (size_t i = kMaxWords; i-- > 0;) {
    if (a[i] != 0) return 64 * i + std::bit_width(a[i]);
  }
  return 0;
}

constexpr Integer PowerOfTwo(size_t exponent) {
  Integer out{};
  out[exponent / 64] = uint64_t{1} << exponent % 64;
  return out;
}

// For constants, written in lower case.
consteval Integer FromHex(std::string_view hex) {
  Integer out{};
  for (size_t i = 0; i < hex.size(); ++i) {
    const char digit = hex[hex.size() - 1 - i];
    out[i / 16] |= static_cast<uint64_t>(digit <= '9' ? digit - '0' : digit - 'a' + 10)
                   << 4 * (i % 16);
  }
  return out;
}

// Both need a size of at most kMaxBytes.
Integer FromBigEndian(ByteView bytes);
void ToBigEndian(const Integer& a, std::span<uint8_t> out);

}  // namespace pathseal::crypto
