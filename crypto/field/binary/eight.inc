// Eight lanes, where a register holds the same limb of each element. The kernel file adds
// MultiplyLimbs and SquareLimb, whose contract is in portable.inc, and MultiplyEvenLimbs, which
// may leave anything in the odd lanes.

using Limb = Word;
constexpr bool kReducesByMultiplying = false;

PATHSEAL_INLINE Limb ToLimb(Word a) { return a; }
PATHSEAL_INLINE Word ToWord(Limb a) { return a; }
