// The functions of vpclmul.inc in plain C++, for tests.
//
// Needs: lanes/emulated.inc.
// Defines: eight.inc's names, and MultiplyLimbs, SquareLimb and kMostWordsInlined, which together
//   are the CarrylessLimb of polynomials.inc; MultiplyEvenLimbs.

#include "crypto/field/binary/eight.inc"

constexpr size_t kMostWordsInlined = 0;

[[gnu::noinline]] std::array<Word, 2> MultiplyLimbs(const Word& a, const Word& b) {
  std::array<Word, 2> out;
  for (size_t lane = 0; lane < kLanes; ++lane) {
    const Uint128 product = CarrylessProduct(a[lane], b[lane]);
    out[0][lane] = static_cast<uint64_t>(product);
    out[1][lane] = static_cast<uint64_t>(product >> 64);
  }
  return out;
}

// Leaves zero in the odd lanes, so that a caller that relies on them fails its tests.
inline std::array<Word, 2> MultiplyEvenLimbs(const Word& a, const Word& b) {
  return MultiplyLimbs(a * (~kLaneNumbers & 1), b);
}

inline std::array<Word, 2> SquareLimb(const Word& a) { return MultiplyLimbs(a, a); }
