// Runs the secret kernels for MemorySanitizer to watch: Valgrind cannot run AVX-512.
// It is built without libraries, which would not be instrumented.
//
// Usage: msan_probe [LEAK]
#include <sanitizer/msan_interface.h>

#include <array>
#include <cstdio>
#include <string_view>
#include <tuple>

#include "crypto/base/backend.h"
#include "crypto/curves/binary/list.h"
#include "crypto/curves/prime/list.h"
#include "crypto/kernels/table.h"
#include "tests/constant_time/leaks.h"

namespace pathseal::crypto {
namespace {

constexpr size_t kCount =
    17;  // Two vectors and a tail, which reach the affine sums on every curve.

// Each kernel starts from inputs that are secret in every bit. Returns a word of each result.
template <class Parameters>
std::array<uint64_t, 5> Exercise() {
  const KernelTable& kernels = VectorKernels<Parameters>();
  std::array<Integer, kCount> scalars;
  for (size_t i = 0; i < kCount; ++i) scalars[i] = ShiftRight(Parameters::kGx, i + 3);
  __msan_poison(&scalars, sizeof scalars);

  std::array<Point, kCount> points;
  kernels.mul_base(scalars, points);
  std::array<NonceValues, kCount> nonces;
  kernels.make_nonces(scalars, nonces);
  const NonceValues made = nonces.back();
  __msan_poison(&nonces, sizeof nonces);

  const Point peer = {Parameters::kGx, Parameters::kGy};
  std::array<Integer, kCount> shared;
  std::array<SignJob, kCount> sign_jobs;
  std::array<EcdhJob, kCount> ecdh_jobs;
  for (size_t i = 0; i < kCount; ++i) {
    sign_jobs[i] = {scalars[i], nonces[i].x, &nonces[i].scalar, {}};
    ecdh_jobs[i] = {&scalars[i], &peer, &shared[i]};
  }
  kernels.sign(scalars[0], sign_jobs);
  kernels.ecdh(ecdh_jobs);
  return {points.back().x[0], made.x[0], made.scalar[0], sign_jobs.back().s[0], shared.back()[0]};
}

// Prints the curve's name if the taint came through to every result.
template <class Parameters>
void Probe(std::string_view leak) {
  for (const uint64_t& result : Exercise<Parameters>()) {
    if (__msan_test_shadow(&result, sizeof result) < 0) return;
    Leak(leak, result);
  }
  std::printf("%.*s\n", static_cast<int>(Parameters::kName.size()), Parameters::kName.data());
}

}  // namespace
}  // namespace pathseal::crypto

int main(int argc, char** argv) {
  using namespace pathseal::crypto;  // NOLINT(google-build-using-namespace)
  if (!CpuSupports(Backend::kVector)) return std::puts("no IFMA") < 0;
  std::apply([&](auto... each) { (Probe<decltype(each)>(argc > 1 ? argv[1] : ""), ...); },
             std::tuple_cat(PrimeCurves(), BinaryCurves()));
}
