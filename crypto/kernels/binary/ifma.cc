// The vector back end of a binary curve: eight lanes, on VPCLMULQDQ and for scalars IFMA.
#include "crypto/kernels/prelude.h"

PATHSEAL_BEGIN_TARGET("avx512f,avx512ifma,avx512vbmi,avx512vbmi2,vpclmulqdq,bmi,bmi2")
namespace pathseal::crypto::ifma {
namespace {

#include "crypto/field/lanes/avx512.inc"

constexpr auto kOneLane = ScalarKernels<Parameters>;

// clang-format off: each file builds on those before it.
#include "crypto/field/words.inc"
#include "crypto/field/limbs.inc"
#include "crypto/field/unsaturated.inc"
#include "crypto/field/binary/vpclmul.inc"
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
