// Eight lanes of 52-bit limbs. avx512.inc and emulated.inc add the few functions that differ, so
// the emulated back end shares everything else with the real one.
//
// Needs: nothing but the prelude.
// Defines: Word, kLanes, kLaneNumbers, Blend, LoadFour and Reread; kLimbBits, kOperandBits,
//   kTermBits and kColumnsInRegisters.

using Word = uint64_t __attribute__((vector_size(64)));
constexpr size_t kLanes = 8;
constexpr Word kLaneNumbers = {0, 1, 2, 3, 4, 5, 6, 7};

constexpr size_t kLimbBits = 52;
// MultiplyAdd silently ignores an operand's bits above these.
constexpr size_t kOperandBits = 52;
// With carried operands, it adds less than 2^kTermBits to a column, counting both halves.
constexpr size_t kTermBits = 53;
// With 32 registers, every field's columns fit beside most of a factor.
constexpr size_t kColumnsInRegisters = 16;

PATHSEAL_INLINE const Word* Reread(const Word* words) { return words; }

PATHSEAL_INLINE Word Blend(Word mask, Word a, Word b) { return (a & mask) | (b & ~mask); }

PATHSEAL_INLINE std::array<Word, 4> LoadFour(const std::array<const uint64_t*, kLanes>& rows,
                                             size_t offset) {
  const auto half = [&](size_t lane) {
    uint64_t __attribute__((vector_size(32))) words;
    std::memcpy(&words, rows[lane] + offset, sizeof words);
    return words;
  };
  std::array<Word, 4> r;
  for (size_t i = 0; i < 4; ++i)
    r[i] = __builtin_shufflevector(half(i), half(i + 4), 0, 1, 2, 3, 4, 5, 6, 7);
  // Each half now needs a 4 by 4 transposition.
  const Word even01 = __builtin_shufflevector(r[0], r[1], 0, 8, 2, 10, 4, 12, 6, 14);
  const Word even23 = __builtin_shufflevector(r[2], r[3], 0, 8, 2, 10, 4, 12, 6, 14);
  const Word odd01 = __builtin_shufflevector(r[0], r[1], 1, 9, 3, 11, 5, 13, 7, 15);
  const Word odd23 = __builtin_shufflevector(r[2], r[3], 1, 9, 3, 11, 5, 13, 7, 15);
  return {__builtin_shufflevector(even01, even23, 0, 1, 8, 9, 4, 5, 12, 13),
          __builtin_shufflevector(odd01, odd23, 0, 1, 8, 9, 4, 5, 12, 13),
          __builtin_shufflevector(even01, even23, 2, 3, 10, 11, 6, 7, 14, 15),
          __builtin_shufflevector(odd01, odd23, 2, 3, 10, 11, 6, 7, 14, 15)};
}
