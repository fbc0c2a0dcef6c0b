// Carry-less multiplication without an instruction for it. Constant-time.
//
// Needs: one lane (lanes/one.inc).
// Defines: Limb, ToLimb, ToWord, MultiplyLimbs, SquareLimb, kReducesByMultiplying and
//   kMostWordsInlined, which are the CarrylessLimb of polynomials.inc; EvenBits and KeepApart, for
//   linear_maps.inc.

using Limb = Word;
constexpr bool kReducesByMultiplying = false;
constexpr size_t kMostWordsInlined = 0;

PATHSEAL_INLINE Limb ToLimb(Word a) { return a; }
PATHSEAL_INLINE Word ToWord(Limb a) { return a; }

[[gnu::noinline]] std::array<Limb, 2> MultiplyLimbs(Limb a, Limb b) {
  const Uint128 product = CarrylessProduct(a, b);
  return {static_cast<uint64_t>(product), static_cast<uint64_t>(product >> 64)};
}

// Runs of 1, 2, 4, 8, 16 and 32 ones, with as many zeros between them.
constexpr std::array<uint64_t, 6> kRuns = {0x5555555555555555, 0x3333333333333333,
                                           0x0f0f0f0f0f0f0f0f, 0x00ff00ff00ff00ff,
                                           0x0000ffff0000ffff, 0x00000000ffffffff};

// Squaring modulo 2 moves bit i to bit 2i. Each step spreads runs of half the length apart.
PATHSEAL_INLINE std::array<Limb, 2> SquareLimb(Limb a) {
  std::array<Limb, 2> halves = {a & kRuns[5], a >> 32};
  for (Limb& half : halves) {
    PATHSEAL_UNROLL for (size_t i = 5; i-- > 0;) half = (half | half << (1 << i)) & kRuns[i];
  }
  return halves;
}

// The reverse: bit 2i moves to bit i, and the odd bits are dropped.
PATHSEAL_INLINE uint64_t EvenBits(uint64_t a) {
  a &= kRuns[0];
  PATHSEAL_UNROLL for (size_t i = 0; i < 5; ++i) a = (a | a >> (1 << i)) & kRuns[i + 1];
  return a;
}

PATHSEAL_INLINE void KeepApart(auto& /*vector*/) {}
