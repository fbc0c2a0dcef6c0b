// The vector back end: eight operations at once, on AVX-512 IFMA.
#include "crypto/kernels/prelude.h"

PATHSEAL_BEGIN_TARGET("avx512f,avx512ifma,bmi,bmi2")
namespace pathseal::crypto::ifma {
namespace {

#include "crypto/field/lanes/avx512.inc"

// clang-format off: each file builds on those before it.
#include "crypto/field/words.inc"
#include "crypto/field/limbs.inc"
#include "crypto/field/unsaturated.inc"
#include "crypto/kernels/prime/curve.inc"
// clang-format on

}  // namespace
}  // namespace pathseal::crypto::ifma
PATHSEAL_END_TARGET

template <>
const pathseal::crypto::KernelTable&
pathseal::crypto::VectorKernels<pathseal::crypto::Parameters>() {
  return ifma::kTable;
}
