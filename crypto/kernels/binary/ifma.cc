// The vector back end of a binary curve: eight lanes, on VPCLMULQDQ and for scalars IFMA.
#include "crypto/kernels/prelude.h"

PATHSEAL_BEGIN_TARGET("avx512f,avx512ifma,avx512vbmi2,vpclmulqdq,bmi,bmi2")
namespace pathseal::crypto::ifma {
namespace {

#include "crypto/field/lanes/avx512.inc"

constexpr auto kOneLane = ScalarKernels<Parameters>;
constexpr size_t kMostWordsInlined = __has_feature(memory_sanitizer) ? 0 : 4;

// The instruction multiplies either the even lanes or the odd ones.
PATHSEAL_INLINE std::array<Word, 2> MultiplyLimbs(Word a, Word b) {
  const Word even = Word(_mm512_clmulepi64_epi128(__m512i(a), __m512i(b), 0x00));
  const Word odd = Word(_mm512_clmulepi64_epi128(__m512i(a), __m512i(b), 0x11));
  return {__builtin_shufflevector(even, odd, 0, 8, 2, 10, 4, 12, 6, 14),
          __builtin_shufflevector(even, odd, 1, 9, 3, 11, 5, 13, 7, 15)};
}

// clang-format off: each file builds on those before it.
#include "crypto/field/words.inc"
#include "crypto/field/limbs.inc"
#include "crypto/field/unsaturated.inc"
#include "crypto/field/binary/eight.inc"
#include "crypto/kernels/binary/curve.inc"
#include "crypto/kernels/binary/lanes.inc"
// clang-format on

}  // namespace
}  // namespace pathseal::crypto::ifma
PATHSEAL_END_TARGET

template <>
const pathseal::crypto::KernelTable&
pathseal::crypto::VectorKernels<pathseal::crypto::Parameters>() {
  return ifma::kTable;
}
