// Eight lanes, where a register holds the same limb of each element. The kernel file adds
// MultiplyLimbs. See portable.inc for the contract.

using Limb = Word;
constexpr bool kReducesByMultiplying = false;

PATHSEAL_INLINE Limb ToLimb(Word a) { return a; }
PATHSEAL_INLINE Word ToWord(Limb a) { return a; }

PATHSEAL_INLINE std::array<Limb, 2> SquareLimb(Limb a) { return MultiplyLimbs(a, a); }
