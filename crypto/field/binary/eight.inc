// Eight lanes of a binary field, where a register holds the same limb of each element. vpclmul.inc
// and emulated.inc add the products.
//
// Needs: eight lanes (lanes/eight.inc).
// Defines: Limb, ToLimb, ToWord and kReducesByMultiplying.

using Limb = Word;
constexpr bool kReducesByMultiplying = false;

PATHSEAL_INLINE Limb ToLimb(Word a) { return a; }
PATHSEAL_INLINE Word ToWord(Limb a) { return a; }
