// One lane: a Word is a machine word. Each file in this folder gives the same names.

using Word = uint64_t;
constexpr size_t kLanes = 1;
constexpr Word kLaneNumbers = 0;

// All ones in each lane where a == b.
PATHSEAL_INLINE Word EqualBits(Word a, Word b) { return Opaque((((a ^ b) | -(a ^ b)) >> 63) - 1); }

// Lane i of the result is lane (index[i] mod kLanes) of `a`. The index may be secret.
PATHSEAL_INLINE Word Permute(Word a, Word /*index*/) { return a; }

// Lane i of word j of the result is rows[i][offset + j].
PATHSEAL_INLINE std::array<Word, 4> LoadFour(const std::array<const uint64_t*, kLanes>& rows,
                                             size_t offset) {
  const uint64_t* row = rows[0] + offset;
  return {row[0], row[1], row[2], row[3]};
}
