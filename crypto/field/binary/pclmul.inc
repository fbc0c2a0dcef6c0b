// Carry-less multiplication in one lane, on PCLMULQDQ. Constant-time.
//
// Needs: one lane (lanes/one.inc), PCLMULQDQ and BMI2.
// Defines: Limb, ToLimb, ToWord, MultiplyLimbs, SquareLimb, kReducesByMultiplying and
//   kMostWordsInlined, which are the CarrylessLimb of polynomials.inc; EvenBits and KeepApart, for
//   linear_maps.inc.

// Limbs stay in vector registers, where the instruction wants them. Only the low half counts: the
// high half may hold anything.
using Limb = uint64_t __attribute__((vector_size(16)));
constexpr bool kReducesByMultiplying = true;
constexpr size_t kMostWordsInlined = 4;

PATHSEAL_INLINE Limb ToLimb(Word a) { return Limb{a, 0}; }
PATHSEAL_INLINE Word ToWord(Limb a) { return a[0]; }

PATHSEAL_INLINE std::array<Limb, 2> MultiplyLimbs(Limb a, Limb b) {
  const Limb product = Limb(_mm_clmulepi64_si128(__m128i(a), __m128i(b), 0));
  return {product, __builtin_shufflevector(product, product, 1, 1)};
}

PATHSEAL_INLINE std::array<Limb, 2> SquareLimb(Limb a) { return MultiplyLimbs(a, a); }

PATHSEAL_INLINE uint64_t EvenBits(uint64_t a) { return _pext_u64(a, 0x5555555555555555); }

// Changes no value, but stops the compiler from merging a partial sum into one long chain.
PATHSEAL_INLINE void KeepApart(auto& vector) { PATHSEAL_HIDE("+x", vector); }
