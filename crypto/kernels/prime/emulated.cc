// For tests: the vector back end with its AVX-512 functions in plain C++, so that its
// algorithms run on any CPU and under Valgrind.
#include "crypto/kernels/prelude.h"

namespace pathseal::crypto::emulated {
namespace {

#include "crypto/field/lanes/emulated.inc"

// clang-format off: each file builds on those before it.
#include "crypto/field/words.inc"
#include "crypto/field/limbs.inc"
#include "crypto/field/unsaturated.inc"
#include "crypto/kernels/prime/curve.inc"
// clang-format on

}  // namespace
}  // namespace pathseal::crypto::emulated

template <>
const pathseal::crypto::KernelTable&
pathseal::crypto::EmulatedKernels<pathseal::crypto::Parameters>() {
  return emulated::kTable;
}
