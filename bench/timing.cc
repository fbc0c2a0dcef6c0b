// A timing test after dudect (Reparaz, Balasch and Verbauwhede), on the kernels that ship.
//
// Each call gets either the scalar 1 or a random one, chosen by a coin. Welch's t then compares the
// two classes of times; constant-time code keeps it small however long the test runs.
#include <x86intrin.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <random>
#include <vector>

#include "bench/measure.h"
#include "bench/workload.h"
#include "crypto/curves/registry.h"

namespace pathseal::bench {
namespace {

using crypto::Integer;

constexpr size_t kCalls = 30'000, kNeighbours = 30;
static_assert(kCalls % kNeighbours == 0);

struct Timing {
  Integer scalar;
  bool random;
  double ticks;
};

// Over the calls that took at most `cutoff`.
double WelchT(std::span<const Timing> timings, double cutoff) {
  std::array<double, 2> count{}, sum{}, squares{};
  for (const Timing& timing : timings) {
    if (timing.ticks > cutoff) continue;
    count[timing.random] += 1;
    sum[timing.random] += timing.ticks - cutoff;
    squares[timing.random] += (timing.ticks - cutoff) * (timing.ticks - cutoff);
  }
  const auto mean = [&](size_t i) { return sum[i] / count[i]; };
  const auto error = [&](size_t i) {
    return (squares[i] / count[i] - mean(i) * mean(i)) / count[i];
  };
  // A cut-off that leaves only one class has told them apart entirely.
  if (std::min(count[0], count[1]) < 2) return std::sqrt(count[0] + count[1]);
  return std::abs(mean(0) - mean(1)) / std::sqrt(error(0) + error(1) + 1e-9);
}

// A machine's speed drifts by far more than a leak, so each time is taken from its neighbours'
// median. The coin is independent of the drift, and both classes lose the same.
void RemoveDrift(std::span<Timing> timings) {
  for (; !timings.empty(); timings = timings.subspan(kNeighbours)) {
    const std::span block = timings.first(kNeighbours);
    std::ranges::sort(block, {}, &Timing::ticks);
    const double median = block[kNeighbours / 2].ticks;
    for (Timing& timing : block) timing.ticks -= median;
  }
}

void MeasureLeak(benchmark::State& state, const std::function<void(const Integer&)>& operation) {
  std::mt19937 coin(1);
  std::vector<Timing> timings(kCalls);
  for (size_t i = 0; i < kCalls; ++i) {
    timings[i].random = coin() % 2 == 1;
    timings[i].scalar =
        timings[i].random ? Workload::Of(crypto::P256()).key_of(i).secret_scalar() : Integer{1};
  }
  for ([[maybe_unused]] auto _ : state) {
    for (Timing& timing : timings) {
      _mm_lfence();
      const uint64_t start = __rdtsc();
      _mm_lfence();
      operation(timing.scalar);
      _mm_lfence();
      timing.ticks = static_cast<double>(__rdtsc() - start);
    }
  }
  RemoveDrift(timings);
  // Interruptions only add time, and would drown a small difference.
  std::ranges::sort(timings, {}, &Timing::ticks);
  double t = 0;
  for (const size_t percent : {25, 50, 75, 95})
    t = std::max(t, WelchT(timings, timings[kCalls * percent / 100].ticks));
  state.counters["t"] = t;
}

void RegisterTimings(crypto::Backend backend) {
  const auto add = [&](const char* what, auto operation) {
    Register("timing", what, BackendName(backend), kCalls,
             [=](benchmark::State& state) {
               MeasureLeak(state, [&](const Integer& secret) {
                 operation(crypto::P256().kernels(backend), secret);
               });
             })
        ->Iterations(1)
        ->Repetitions(1);
  };
  const auto make_nonce = [](const crypto::KernelTable& kernels, const Integer& k) {
    crypto::NonceValues nonce;
    kernels.make_nonces({&k, 1}, {&nonce, 1});
  };
  add("nonce", make_nonce);
  add("sign", [](const crypto::KernelTable& kernels, const Integer& secret) {
    crypto::SignJob job = {{7}, secret, &secret};
    kernels.sign(secret, {&job, 1});
  });
  add("ecdh", [peer = crypto::PrivateKey::Generate(crypto::P256(), backend).public_key()](
                  const crypto::KernelTable& kernels, const Integer& d) {
    Integer shared;
    const crypto::EcdhJob job = {&d, &peer.point(), &shared};
    kernels.ecdh({&job, 1});
  });
  // It leaks the nonce's length, by about a cycle for each bit.
  add("control", [=](const crypto::KernelTable& kernels, const Integer& k) {
    make_nonce(kernels, k);
    for (size_t bit = crypto::BitLengthVartime(k); bit > 0; --bit) benchmark::DoNotOptimize(bit);
  });
}

[[maybe_unused]] const bool kRegistered = [] {
  for (const crypto::Backend backend : crypto::kBackends) {
    if (CpuSupports(backend)) RegisterTimings(backend);
  }
  return true;
}();

}  // namespace
}  // namespace pathseal::bench
