#include "crypto/kernels/prime/ifma.cc"  // NOLINT(bugprone-suspicious-include)

#include "bench/measure.h"

PATHSEAL_BEGIN_TARGET("avx512f,avx512ifma,bmi,bmi2")
namespace pathseal::crypto::ifma {
namespace {
#include "bench/arithmetic/parts.inc"
}  // namespace
}  // namespace pathseal::crypto::ifma
PATHSEAL_END_TARGET

namespace pathseal::crypto::ifma {
[[maybe_unused]] const bool kRegistered = bench::RegisterParts(Backend::kVector, kMeasured);
}  // namespace pathseal::crypto::ifma
