// The scalar back end: the portable source, compiled for MULX and ADX.
#include "crypto/kernels/prelude.h"

PATHSEAL_BEGIN_TARGET("bmi,bmi2,adx")
namespace pathseal::crypto::scalar {
namespace {

#include "crypto/field/lanes/one.inc"

// clang-format off: each file builds on those before it.
#include "crypto/field/words.inc"
#include "crypto/field/saturated.inc"
#include "crypto/kernels/prime/curve.inc"
// clang-format on

}  // namespace
}  // namespace pathseal::crypto::scalar
PATHSEAL_END_TARGET

template <>
const pathseal::crypto::KernelTable&
pathseal::crypto::ScalarKernels<pathseal::crypto::Parameters>() {
  return scalar::kTable;
}
