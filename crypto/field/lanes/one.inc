// One lane: a Word is a machine word.
//
// Needs: nothing but the prelude.
// Defines: Word, kLanes, kLaneNumbers, EqualBits, Blend, Permute and LoadFour, which are the Lanes
//   of contract.inc.

using Word = uint64_t;
constexpr size_t kLanes = 1;
constexpr Word kLaneNumbers = 0;

// The top bit of x | -x is set unless x is 0.
PATHSEAL_INLINE Word EqualBits(Word a, Word b) { return Opaque((((a ^ b) | -(a ^ b)) >> 63) - 1); }

PATHSEAL_INLINE Word Blend(Word mask, Word a, Word b) { return (a & mask) | (b & ~mask); }

PATHSEAL_INLINE Word Permute(Word a, Word /*index*/) { return a; }

PATHSEAL_INLINE std::array<Word, 4> LoadFour(const std::array<const uint64_t*, kLanes>& rows,
                                             size_t offset) {
  const uint64_t* row = rows[0] + offset;
  return {row[0], row[1], row[2], row[3]};
}
