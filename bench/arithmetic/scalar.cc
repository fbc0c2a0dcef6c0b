#include "crypto/kernels/prime/scalar.cc"  // NOLINT(bugprone-suspicious-include)

#include "bench/measure.h"

PATHSEAL_BEGIN_TARGET("bmi,bmi2,adx")
namespace pathseal::crypto::scalar {
namespace {
#include "bench/arithmetic/parts.inc"
#include "bench/arithmetic/reductions.inc"
}  // namespace
}  // namespace pathseal::crypto::scalar
PATHSEAL_END_TARGET

namespace pathseal::crypto::scalar {
[[maybe_unused]] const bool kRegistered = bench::RegisterParts(Backend::kScalar, kMeasured) &&
                                          bench::RegisterParts(Backend::kScalar, kReductions);
}  // namespace pathseal::crypto::scalar
