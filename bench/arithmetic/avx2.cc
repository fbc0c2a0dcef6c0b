#include "crypto/kernels/prime/avx2.cc"  // NOLINT(bugprone-suspicious-include)

#include "bench/measure.h"

PATHSEAL_BEGIN_TARGET("avx2,bmi,bmi2")
namespace pathseal::crypto::avx2 {
namespace {
#include "bench/arithmetic/parts.inc"
}  // namespace
}  // namespace pathseal::crypto::avx2
PATHSEAL_END_TARGET

namespace pathseal::crypto::avx2 {
[[maybe_unused]] const bool kRegistered = bench::RegisterParts(Backend::kAvx2, kMeasured);
}  // namespace pathseal::crypto::avx2
