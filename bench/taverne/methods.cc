// Tables 4 and 5 of Taverne et al.: each way to multiply an unknown point, from affine to affine.
#include <random>
#include <string>

#include "bench/measure.h"
#include "bench/taverne/second_core.h"
#include "crypto/kernels/binary/scalar.cc"  // NOLINT(bugprone-suspicious-include)

PATHSEAL_BEGIN_TARGET("avx,pclmul,bmi,bmi2,adx")
namespace pathseal::crypto::scalar {
namespace {

using Method = Projective (*)(const Coordinates&, const Words&, size_t width);
using ShareOf = Projective (*)(const Coordinates&, const Words&, size_t width, size_t which);

[[maybe_unused]] Projective MulByDoublingVartime(const Coordinates& p, const Words& k,
                                                 size_t width) {
  return DoubleAndAddVartime(FromCoordinatesVartime(p), NafVartime(k, width), width);
}

// What each digit multiplies p by.
[[maybe_unused]] SecretVector<Affine> TauTableVartime(const Coordinates& point, size_t width) {
  const Affine p = FromCoordinatesVartime(point);
  const TauDigitSet& set = kTauDigitSets[width - 2];
  std::vector<Projective> table(set.size());
  for (size_t i = 0; i < table.size(); ++i)
    table[i] = HornerVartime(TauNafVartime(set.numbers[i], 2), {&p, 1}, Frobenius);
  return ToAffine(table, InvertVartime);
}

// Algorithm 5.
template <class P = Parameters>
Projective LeftToRightVartime(const Coordinates& p, const Words& k, size_t width) {
  return HornerVartime(TauNafVartime(ReduceModuloDelta<P>(k), width), TauTableVartime(p, width),
                       Frobenius);
}

[[maybe_unused]] void InverseFrobenius(Projective& p, size_t times) {
  for (size_t i = 0; i < times; ++i) p = {SquareRoot(p.x), SquareRoot(p.lambda), SquareRoot(p.z)};
}

// Algorithm 7: tau^m is 1, so the upper digits count for powers of 1/tau. Roots cost more than
// squares, so that share is the smaller.
template <class P = Parameters>
Projective InverseTauShareVartime(const Coordinates& p, const Words& k, size_t width,
                                  size_t which) {
  constexpr size_t kLower = kFieldBits * 3 / 4;
  Digits digits = TauNafVartime(ReduceModuloDelta<P>(k), width);
  const SecretVector<Affine> table = TauTableVartime(p, width);
  if (which == 0) return HornerVartime(DigitSpan(digits).first(kLower), table, Frobenius);
  digits.resize(kFieldBits + 8);
  std::ranges::reverse(digits);
  Projective sum =
      HornerVartime(DigitSpan(digits).first(digits.size() - kLower), table, InverseFrobenius);
  Frobenius(sum, 7);
  return sum;
}

// Scalars are too many for the branch predictor to learn.
void Time(benchmark::State& state, auto multiply) {
  const Coordinates g = InEveryLane(kGenerator);
  std::mt19937_64 random(std::random_device{}());
  Words k, x;
  const auto next = [&] {
    for (size_t i = 0; i < kWords; ++i)
      k[i] = random() & crypto::BitsAt(Difference(PowerOfTwo(kOrderBits - 1), {1}), 64 * i, 64);
    const Projective product = multiply(g, k);
    x = ToWords(product.x * InvertVartime(product.z));
  };
  next();  // Builds the field's tables.
  for ([[maybe_unused]] auto _ : state) next();
  std::array<Projective, 1> expected;
  MulBase({&k, 1}, expected);
  bench::Expect(state, x == ToWords(ToAffine(expected)[0].x));
}

void Alone(benchmark::State& state, Method method, size_t width) {
  Time(state, [&](const Coordinates& p, const Words& k) { return method(p, k, width); });
}

void OnTwoCores(benchmark::State& state, ShareOf share, size_t width) {
  bench::SecondCore core;
  Time(state, [&](const Coordinates& p, const Words& k) {
    std::array<Projective, 2> shares;
    core.RunBoth([&](size_t which) { shares[which] = share(p, k, width, which); });
    return Add(shares[0], shares[1]);
  });
}

Projective ByLadder(const Coordinates& p, const Words& k, size_t /*width*/) { return Ladder(p, k); }

}  // namespace
}  // namespace pathseal::crypto::scalar
PATHSEAL_END_TARGET

namespace pathseal::crypto::scalar {
namespace {

template <class P = Parameters>
bool RegisterMethods() {
  const auto add = [](const char* name, size_t width, auto run, auto method) {
    bench::Register("taverne", P::kName, name + std::to_string(width), 1,
                    [=](benchmark::State& state) { run(state, method, width); })
        ->UseRealTime();
  };
  add("ladder", 0, Alone, ByLadder);
  for (const size_t width : {3, 4, 5}) {
    if constexpr (kIsKoblitz) {
      add("left", width, Alone, LeftToRightVartime<P>);
      add("right", width, Alone, MulByTauVartime<P>);
      add("split", width, OnTwoCores, TauShareVartime<P>);
      add("inverse", width, OnTwoCores, InverseTauShareVartime<P>);
    } else {
      add("double", width, Alone, MulByDoublingVartime);
      if (!kCanHalve) continue;
      add("halve", width, Alone, MulByHalvingVartime);
      add("both", width, OnTwoCores, HalvingShareVartime);
    }
  }
  return true;
}

[[maybe_unused]] const bool kMethodsRegistered = CpuSupports(Backend::kScalar) && RegisterMethods();

}  // namespace
}  // namespace pathseal::crypto::scalar
