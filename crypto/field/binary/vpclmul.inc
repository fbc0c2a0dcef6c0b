// Carry-less multiplication in eight lanes, on VPCLMULQDQ. Constant-time.
//
// Needs: lanes/avx512.inc, VPCLMULQDQ and AVX-512 VBMI.
// Defines: eight.inc's names, and MultiplyLimbs, SquareLimb and kMostWordsInlined, which together
//   are the CarrylessLimb of polynomials.inc; MultiplyEvenLimbs.

#include "crypto/field/binary/eight.inc"

constexpr size_t kMostWordsInlined = __has_feature(memory_sanitizer) ? 0 : 4;

// The instruction multiplies either the even lanes or the odd ones.
PATHSEAL_INLINE std::array<Word, 2> MultiplyLimbs(Word a, Word b) {
  const Word even = Word(_mm512_clmulepi64_epi128(__m512i(a), __m512i(b), 0x00));
  const Word odd = Word(_mm512_clmulepi64_epi128(__m512i(a), __m512i(b), 0x11));
  return {__builtin_shufflevector(even, odd, 0, 8, 2, 10, 4, 12, 6, 14),
          __builtin_shufflevector(even, odd, 1, 9, 3, 11, 5, 13, 7, 15)};
}

// MultiplyLimbs at half the cost, for the even lanes only. The odd lanes may hold anything.
PATHSEAL_INLINE std::array<Word, 2> MultiplyEvenLimbs(Word a, Word b) {
  const Word even = Word(_mm512_clmulepi64_epi128(__m512i(a), __m512i(b), 0x00));
  return {even, __builtin_shufflevector(even, even, 1, 1, 3, 3, 5, 5, 7, 7)};
}

// Squaring modulo 2 moves bit i to bit 2i. Each nibble goes to a byte of its own, and a table
// spaces its bits out. The table is in a register, so no address depends on a secret. That spares
// the multiplier, which is the bottleneck.
PATHSEAL_INLINE std::array<Word, 2> SquareLimb(Word a) {
  constexpr uint64_t kLow = 0x1514111005040100, kHigh = 0x5554515045444140;
  constexpr Word kSquares = {kLow, kHigh, kLow, kHigh, kLow, kHigh, kLow, kHigh};
  std::array<Word, 2> halves = {Word{} + 0x1c1814100c080400, Word{} + 0x3c3834302c282420};
  PATHSEAL_UNROLL for (Word& half : halves) {
    const __m512i nibbles = _mm512_multishift_epi64_epi8(__m512i(half), __m512i(a));
    half = Word(_mm512_permutexvar_epi8(nibbles, __m512i(kSquares)));
  }
  return halves;
}
