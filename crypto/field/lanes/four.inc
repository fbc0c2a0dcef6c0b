// Four lanes on AVX2, which multiplies 32 bits by 32. Limbs have 29 bits, so that a lane has room
// for the sum of 64 products.
//
// Needs: AVX2.
// Defines: Word, kLanes, kLaneNumbers, EqualBits, Blend, Permute and LoadFour; MultiplyAdd,
//   KeepOrder, Reread and the limbs' constants. These are the LimbLanes of contract.inc.

using Word = uint64_t __attribute__((vector_size(32)));
constexpr size_t kLanes = 4;
constexpr Word kLaneNumbers = {0, 1, 2, 3};

constexpr size_t kLimbBits = 29;
constexpr size_t kOperandBits = 32;
constexpr size_t kTermBits = 2 * kLimbBits;
constexpr size_t kMostLimbsInlined = 0;
constexpr size_t kColumnsInRegisters = 10;

// A whole product fits its lane, so nothing goes to `high`.
PATHSEAL_INLINE void MultiplyAdd(Word a, Word b, Word& low, Word& /*high*/) {
  low += Word(_mm256_mul_epu32(__m256i(a), __m256i(b)));
}

PATHSEAL_INLINE void KeepOrder([[maybe_unused]] Word& a) { PATHSEAL_PIN("+x", a); }

PATHSEAL_INLINE const Word* Reread(const Word* words) {
  PATHSEAL_PIN("+r", words);
  return words;
}

PATHSEAL_INLINE Word EqualBits(Word a, Word b) {
  Word bits = Word(a == b);
  PATHSEAL_HIDE("+x", bits);
  return bits;
}

PATHSEAL_INLINE Word Blend(Word mask, Word a, Word b) {
  return Word(_mm256_blendv_epi8(__m256i(b), __m256i(a), __m256i(mask)));
}

// AVX2 permutes 32-bit halves by a variable index, so lane i is asked for as halves 2i and 2i + 1.
PATHSEAL_INLINE Word Permute(Word a, Word index) {
  const Word halves = index << 1 | index << 33 | uint64_t{1} << 32;
  return Word(_mm256_permutevar8x32_epi32(__m256i(a), __m256i(halves)));
}

PATHSEAL_INLINE std::array<Word, 4> LoadFour(const std::array<const uint64_t*, kLanes>& rows,
                                             size_t offset) {
  std::array<Word, 4> out;
  for (size_t j = 0; j < 4; j += 2) {
    const auto pair = [&](size_t lane) {
      uint64_t __attribute__((vector_size(16))) words;
      std::memcpy(&words, rows[lane] + offset + j, sizeof words);
      return words;
    };
    const Word even = __builtin_shufflevector(pair(0), pair(2), 0, 1, 2, 3);
    const Word odd = __builtin_shufflevector(pair(1), pair(3), 0, 1, 2, 3);
    out[j] = __builtin_shufflevector(even, odd, 0, 4, 2, 6);
    out[j + 1] = __builtin_shufflevector(even, odd, 1, 5, 3, 7);
  }
  return out;
}
