// Eight lanes on AVX-512. IFMA multiplies 52 bits by 52, and adds either half of the product.
//
// Needs: AVX-512F and IFMA.
// Defines: eight.inc's names, and MultiplyAdd, KeepOrder, EqualBits, Permute and kMostLimbsInlined.
//   Together they are the LimbLanes of contract.inc.

#include "crypto/field/lanes/eight.inc"

constexpr size_t kMostLimbsInlined = __has_feature(memory_sanitizer) ? 0 : 5;

PATHSEAL_INLINE void MultiplyAdd(Word a, Word b, Word& low, Word& high) {
  low = Word(_mm512_madd52lo_epu64(__m512i(low), __m512i(a), __m512i(b)));
  high = Word(_mm512_madd52hi_epu64(__m512i(high), __m512i(a), __m512i(b)));
}

PATHSEAL_INLINE void KeepOrder([[maybe_unused]] Word& a) { PATHSEAL_PIN("+v", a); }

PATHSEAL_INLINE Word EqualBits(Word a, Word b) {
  Word bits = Word(a == b);
  PATHSEAL_HIDE("+v", bits);
  return bits;
}

PATHSEAL_INLINE Word Permute(Word a, Word index) {
  return Word(_mm512_permutexvar_epi64(__m512i(index), __m512i(a)));
}
