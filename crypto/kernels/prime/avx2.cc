// The AVX2 back end: four operations at once.
#include "crypto/kernels/prelude.h"

PATHSEAL_BEGIN_TARGET("avx2,bmi,bmi2")
namespace pathseal::crypto::avx2 {
namespace {

#include "crypto/field/lanes/four.inc"

// clang-format off: each file builds on those before it.
#include "crypto/field/words.inc"
#include "crypto/field/limbs.inc"
#include "crypto/field/unsaturated.inc"
#include "crypto/kernels/prime/curve.inc"
// clang-format on

}  // namespace
}  // namespace pathseal::crypto::avx2
PATHSEAL_END_TARGET

template <>
const pathseal::crypto::KernelTable& pathseal::crypto::Avx2Kernels<pathseal::crypto::Parameters>() {
  return avx2::kTable;
}
