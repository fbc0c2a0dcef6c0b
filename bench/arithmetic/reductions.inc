// Adalier's three ways to reduce a product modulo P-256's prime, in 64-bit words. All follow the
// same multiplication, and all are constant-time.
//
// Needs: crypto/kernels/prime/scalar.cc for P-256, and kChains (parts.inc).
// Defines: kReductions, the list of benchmarks.

// a + top * 2^256 mod p, for a value below 2p.
PATHSEAL_INLINE Words SubtractPrimeOnce(const Words& a, uint64_t& top) {
  Words less;
  uint8_t borrow = 0;
  PATHSEAL_UNROLL for (size_t i = 0; i < kWords; ++i) {
    less[i] = SubtractBorrow(a[i], Parameters::kP[i], borrow);
  }
  const uint64_t less_top = SubtractBorrow(top, 0, borrow);
  const Mask keep = {Opaque(SubtractBorrow(0, 0, borrow))};
  top = Select(keep, top, less_top);
  return Select(keep, a, less);
}

// Sums of the product's 32-bit digits, by 2^256 = 2^224 - 2^192 - 2^96 + 1 (SP 800-186, G.1.2).
[[gnu::noinline]] Words Solinas(const Words& x, const Words& y) {
  const DoubleWords product = Multiply(x, y);
  std::array<int64_t, 16> a;
  PATHSEAL_UNROLL for (size_t i = 0; i < a.size(); ++i) {
    a[i] = static_cast<uint32_t>(product[i / 2] >> 32 * (i % 2));
  }
  std::array<int64_t, 8> sum = {a[0] + a[8] + a[9] - a[11] - a[12] - a[13] - a[14],
                                a[1] + a[9] + a[10] - a[12] - a[13] - a[14] - a[15],
                                a[2] + a[10] + a[11] - a[13] - a[14] - a[15],
                                a[3] + 2 * (a[11] + a[12]) + a[13] - a[15] - a[8] - a[9],
                                a[4] + 2 * (a[12] + a[13]) + a[14] - a[9] - a[10],
                                a[5] + 2 * (a[13] + a[14]) + a[15] - a[10] - a[11],
                                a[6] + 3 * a[14] + 2 * a[15] + a[13] - a[8] - a[9],
                                a[7] + 3 * a[15] + a[8] - a[10] - a[11] - a[12] - a[13]};
  // Taking (top - 1) * p off leaves about p plus the top digit's rest: in (0, 2p + 2^229).
  const int64_t excess = (sum[7] >> 32) - 1;
  sum[0] += excess;
  sum[3] -= excess;
  sum[6] -= excess;
  sum[7] -= excess * 0xffffffff;
  Words out{};
  int64_t carry = 0;
  PATHSEAL_UNROLL for (size_t i = 0; i < sum.size(); ++i) {
    carry += sum[i];
    out[i / 2] |= uint64_t{static_cast<uint32_t>(carry)} << 32 * (i % 2);
    carry >>= 32;
  }
  uint64_t top = carry;
  return SubtractPrimeOnce(SubtractPrimeOnce(out, top), top);
}

// The quotient is estimated from floor(2^512 / p) = 2^256 + kMu, and is at most 3 too small.
[[gnu::noinline]] Words Barrett(const Words& x, const Words& y) {
  constexpr Words kMu = {3, 0xfffffffeffffffff, 0xfffffffefffffffe, 0xffffffff};
  const DoubleWords product = Multiply(x, y);
  const Words high = {product[4], product[5], product[6], product[7]};
  const DoubleWords scaled = Multiply(kMu, high);
  Words quotient, out;
  uint8_t carry = 0, borrow = 0;
  PATHSEAL_UNROLL for (size_t i = 0; i < kWords; ++i) {
    quotient[i] = AddCarry(high[i], scaled[kWords + i], carry);
  }
  const DoubleWords multiple = Multiply(Splat(Parameters::kP), quotient);
  PATHSEAL_UNROLL for (size_t i = 0; i < kWords; ++i) {
    out[i] = SubtractBorrow(product[i], multiple[i], borrow);
  }
  uint64_t top = SubtractBorrow(product[kWords], multiple[kWords], borrow);
  return SubtractPrimeOnce(SubtractPrimeOnce(SubtractPrimeOnce(out, top), top), top);
}

PATHSEAL_INLINE Words MontgomeryProduct(const Words& x, const Words& y) {
  return ToWords(Fp::FromWords(x) * Fp::FromWords(y));
}

template <Words (*kMultiply)(const Words&, const Words&)>
void Reductions(benchmark::State& state) {
  const Words y = Splat(Parameters::kGy);
  std::array<Words, kChains> x;
  x.fill(Splat(Parameters::kGx));
  benchmark::DoNotOptimize(x.data());
  for ([[maybe_unused]] auto _ : state) {
    PATHSEAL_UNROLL for (Words& each : x) each = kMultiply(each, y);
  }
  const Words plain = Leave(Enter<Fp>(x[0]) * Enter<Fp>(y));
  bench::Expect(state, Solinas(x[0], y) == plain && Barrett(x[0], y) == plain);
}

constexpr std::array<bench::Part, 3> kReductions = {
    {{"solinas", kChains, Reductions<Solinas>},
     {"barrett", kChains, Reductions<Barrett>},
     {"montgomery", kChains, Reductions<MontgomeryProduct>}}};
