// For tests: the vector back end of a binary curve in plain C++, for any CPU and Valgrind.
#include "crypto/kernels/prelude.h"

namespace pathseal::crypto::emulated {
namespace {

#include "crypto/field/lanes/emulated.inc"

constexpr auto kOneLane = PortableKernels<Parameters>;

// clang-format off: each file builds on those before it.
#include "crypto/field/words.inc"
#include "crypto/field/limbs.inc"
#include "crypto/field/unsaturated.inc"
#include "crypto/field/binary/emulated.inc"
#include "crypto/kernels/binary/curve.inc"
#include "crypto/kernels/binary/lanes.inc"
// clang-format on

}  // namespace
}  // namespace pathseal::crypto::emulated

template <>
const pathseal::crypto::KernelTable&
pathseal::crypto::EmulatedKernels<pathseal::crypto::Parameters>() {
  return emulated::kTable;
}
