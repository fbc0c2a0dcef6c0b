// The vector back end: eight operations at once, on AVX-512 IFMA.
#include "crypto/kernels/prelude.h"

// Inlining is faster, but costs build time by the square of a field's size.
#ifdef PATHSEAL_INLINE_MULTIPLY
#define PATHSEAL_MULTIPLY PATHSEAL_INLINE
#else
#define PATHSEAL_MULTIPLY [[gnu::noinline]]
#endif

PATHSEAL_BEGIN_TARGET("avx512f,avx512ifma,bmi,bmi2")
namespace pathseal::crypto::ifma {
namespace {

#include "crypto/field/lanes/eight.inc"

PATHSEAL_INLINE void MultiplyAdd(Word a, Word b, Word& low, Word& high) {
  low = Word(_mm512_madd52lo_epu64(__m512i(low), __m512i(a), __m512i(b)));
  high = Word(_mm512_madd52hi_epu64(__m512i(high), __m512i(a), __m512i(b)));
}

PATHSEAL_INLINE Word EqualBits(Word a, Word b) {
  Word bits = Word(a == b);
  PATHSEAL_HIDE("+v", bits);
  return bits;
}

PATHSEAL_INLINE Word Permute(Word a, Word index) {
  return Word(_mm512_permutexvar_epi64(__m512i(index), __m512i(a)));
}

// clang-format off: each file builds on those before it.
#include "crypto/field/words.inc"
#include "crypto/field/limbs.inc"
#include "crypto/field/unsaturated.inc"
#include "crypto/kernels/prime_curve.inc"
// clang-format on

}  // namespace
}  // namespace pathseal::crypto::ifma
PATHSEAL_END_TARGET

template <>
const pathseal::crypto::KernelTable&
pathseal::crypto::VectorKernels<pathseal::crypto::Parameters>() {
  return ifma::kTable;
}
