// The product of two polynomials modulo 2, by integer multiplications. Constant-time.
#pragma once

#include <cstddef>
#include <cstdint>

#include "crypto/base/integer.h"

namespace pathseal::crypto {

// An integer product counts the terms at each bit, where a carry-less one wants only the count's
// parity. So each operand is split into four, with every fourth bit: a count of up to 15 then fits
// below the next bit that matters. Whole words could reach 16, so a's lowest four bits are left
// out, and their share is added by masks.
inline Uint128 CarrylessProduct(uint64_t a, uint64_t b) {
  constexpr uint64_t kEveryFourth = 0x1111111111111111;
  constexpr Uint128 kEveryFourthWide = Uint128{kEveryFourth} << 64 | kEveryFourth;
  Uint128 product = 0;
#pragma unroll
  for (size_t place = 0; place < 4; ++place) {
    Uint128 sum = 0;
#pragma unroll
    for (size_t i = 0; i < 4; ++i)
      sum ^= Uint128{a & kEveryFourth << (4 + i)} * (b & kEveryFourth << (place - i) % 4);
    product ^= sum & kEveryFourthWide << place;
    product ^= Uint128{b & Opaque(-(a >> place & 1))} << place;
  }
  return product;
}

}  // namespace pathseal::crypto
