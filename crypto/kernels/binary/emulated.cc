// For tests: the vector back end of a binary curve in plain C++, for any CPU and Valgrind.
#include "crypto/kernels/prelude.h"

namespace pathseal::crypto::emulated {
namespace {

#include "crypto/field/lanes/emulated.inc"

constexpr auto kOneLane = PortableKernels<Parameters>;
constexpr size_t kMostWordsInlined = 0;

[[gnu::noinline]] std::array<Word, 2> MultiplyLimbs(const Word& a, const Word& b) {
  std::array<Word, 2> out;
  for (size_t lane = 0; lane < kLanes; ++lane) {
    const Uint128 product = CarrylessProduct(a[lane], b[lane]);
    out[0][lane] = static_cast<uint64_t>(product);
    out[1][lane] = static_cast<uint64_t>(product >> 64);
  }
  return out;
}

inline std::array<Word, 2> MultiplyEvenLimbs(const Word& a, const Word& b) {
  return MultiplyLimbs(a * (~kLaneNumbers & 1), b);
}

inline std::array<Word, 2> SquareLimb(const Word& a) { return MultiplyLimbs(a, a); }

// clang-format off: each file builds on those before it.
#include "crypto/field/words.inc"
#include "crypto/field/limbs.inc"
#include "crypto/field/unsaturated.inc"
#include "crypto/field/binary/eight.inc"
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
