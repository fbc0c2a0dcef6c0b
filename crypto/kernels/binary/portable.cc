// The portable back end of a binary curve: 64-bit words, for any x86-64.
#include "crypto/kernels/prelude.h"

namespace pathseal::crypto::portable {
namespace {

#include "crypto/field/lanes/one.inc"

// clang-format off: each file builds on those before it.
#include "crypto/field/words.inc"
#include "crypto/field/saturated.inc"
#include "crypto/field/binary/portable.inc"
#include "crypto/kernels/binary/curve.inc"
#include "crypto/kernels/binary/one_lane.inc"
// clang-format on

}  // namespace
}  // namespace pathseal::crypto::portable

template <>
const pathseal::crypto::KernelTable&
pathseal::crypto::PortableKernels<pathseal::crypto::Parameters>() {
  return portable::kTable;
}
