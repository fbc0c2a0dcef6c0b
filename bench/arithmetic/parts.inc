// The field and the group law of one back end, in nanoseconds per lane.
//
// Needs: a prime curve's kernel file (crypto/kernels/prime/), and bench/measure.h.
// Defines: kMeasured, the list of benchmarks; kChains.

inline Affine Generator() {
  return {Enter<Fp>(Splat(Parameters::kGx)), Enter<Fp>(Splat(Parameters::kGy))};
}

// Independent chains, so that this measures throughput and not latency.
constexpr size_t kChains = 4;

inline void Multiplications(benchmark::State& state) {
  const Fp factor = Generator().y;
  std::array<Fp, kChains> x;
  x.fill(Generator().x);
  benchmark::DoNotOptimize(x.data());
  for ([[maybe_unused]] auto _ : state) {
    PATHSEAL_UNROLL for (Fp& each : x) each = each * factor;
  }
  benchmark::DoNotOptimize(x.data());
}

inline void Squarings(benchmark::State& state) {
  std::array<Fp, kChains> x;
  x.fill(Generator().x);
  benchmark::DoNotOptimize(x.data());
  for ([[maybe_unused]] auto _ : state) {
    PATHSEAL_UNROLL for (Fp& each : x) each = Square(each);
  }
  benchmark::DoNotOptimize(x.data());
}

inline void Inversions(benchmark::State& state) {
  Fp x = Generator().x;
  for ([[maybe_unused]] auto _ : state) x = Invert(x);
  benchmark::DoNotOptimize(&x);
}

inline void Doublings(benchmark::State& state) {
  Jacobian p = ToDoubling({Generator(), {}});
  for ([[maybe_unused]] auto _ : state) Double(p, kPointWindow);
  benchmark::DoNotOptimize(&p);
}

inline void Additions(benchmark::State& state) {
  const Addend addend = {Generator(), {}};
  Jacobian start = ToDoubling(addend);
  Double(start, 1);
  Xyzz sum = ToAdding(start);
  for ([[maybe_unused]] auto _ : state) Add(sum, addend, sum);
  bench::Expect(state, !AnyVartime(IsZero(sum.zz)));
}

constexpr std::array<bench::Part, 5> kMeasured = {{{"multiply", kChains* kLanes, Multiplications},
                                                   {"square", kChains* kLanes, Squarings},
                                                   {"invert", 1, Inversions},
                                                   {"double", kPointWindow* kLanes, Doublings},
                                                   {"add", kLanes, Additions}}};
