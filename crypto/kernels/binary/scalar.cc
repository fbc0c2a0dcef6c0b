// The scalar back end of a binary curve, on PCLMULQDQ. It serves for avx2 too.
#include "crypto/kernels/prelude.h"

PATHSEAL_BEGIN_TARGET("avx,pclmul,bmi,bmi2,adx")
namespace pathseal::crypto::scalar {
namespace {

#include "crypto/field/lanes/one.inc"

// clang-format off: each file builds on those before it.
#include "crypto/field/words.inc"
#include "crypto/field/saturated.inc"
#include "crypto/field/binary/pclmul.inc"
#include "crypto/kernels/binary/curve.inc"
#include "crypto/kernels/binary/one_lane.inc"
// clang-format on

}  // namespace
}  // namespace pathseal::crypto::scalar
PATHSEAL_END_TARGET

template <>
const pathseal::crypto::KernelTable&
pathseal::crypto::ScalarKernels<pathseal::crypto::Parameters>() {
  return scalar::kTable;
}

template <>
const pathseal::crypto::KernelTable& pathseal::crypto::Avx2Kernels<pathseal::crypto::Parameters>() {
  return scalar::kTable;
}
