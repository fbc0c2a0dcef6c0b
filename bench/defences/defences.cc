// What Brumley's two defences cost: regular digits, and reading tables whole. Each is taken out
// in turn, on secp256k1 and in machine words, since lanes cannot follow irregular digits.
#include <optional>
#include <random>

#include "bench/measure.h"
#include "crypto/kernels/prime/scalar.cc"  // NOLINT(bugprone-suspicious-include)

PATHSEAL_BEGIN_TARGET("bmi,bmi2,adx")
namespace pathseal::crypto::scalar {
namespace {

#include "crypto/group/naf.inc"

enum class Reads { kDirect, kWhole };

template <Reads kReads>
Addend Entry(const std::vector<Affine>& multiples, size_t part, uint64_t column, Mask negative) {
  const Affine entry = kReads == Reads::kWhole ? SelectMultiple(multiples.data(), column)
                                               : multiples[column % kPointMultiples];
  return {part == 1 ? Image(entry) : entry, negative};
}

template <Reads kReads>
Xyzz MulByNafVartime(const Words& k, const std::vector<Affine>& odd_multiples) {
  const Parts parts = SplitShort(k);
  constexpr size_t kWidth =
      kPointWindow + 1;  // Its odd digits need as many multiples as MulPoint has.
  const std::array digits = {NafVartime(parts[0].magnitude, kWidth, kPartBits),
                             NafVartime(parts[1].magnitude, kWidth, kPartBits)};
  std::optional<Jacobian> sum;
  size_t doublings = 0;
  for (size_t bit = digits[0].size(); bit-- > 0;) {
    ++doublings;
    for (size_t part = 0; part < kParts; ++part) {
      const int8_t digit = digits[part][bit];
      if (digit == 0) continue;
      const Addend addend = Entry<kReads>(odd_multiples, part, std::abs(digit) / 2,
                                          parts[part].negative ^ IsOdd(digit < 0));
      if (sum && doublings > 0) Double(*sum, doublings);
      if (sum) Add(*sum, addend, *sum);
      if (!sum) sum = ToDoubling(addend);
      doublings = 0;
    }
  }
  Double(sum.value(), doublings);
  return ToAdding(sum.value());
}

Xyzz MulByBoothVartime(const Words& k, const std::vector<Affine>& multiples) {
  return MulPoint(k, [&](Word column) { return multiples[column % kPointMultiples]; });
}

Xyzz MulDefended(const Words& k, const std::vector<Affine>& multiples) {
  return MulPoint(k, multiples.data());
}

// As many additions as MulBase, from a table of its size.
Xyzz MulBaseVartime(const Words& k, const std::vector<Affine>& /*multiples*/) {
  static const std::vector<uint64_t> table = [] {
    std::vector<uint64_t> words(BaseTable::kShape.words());
    const TableJob job = {&kGenerator, words.data()};
    BuildTables(BaseTable::kShape, Spacing::kOdd, {&job, 1});
    return words;
  }();
  const auto entry_at = [](size_t row, Word column) {
    const TableShape& shape = BaseTable::kShape;
    return LoadEntries({&table[row * shape.row_words() + column * shape.entry_words]});
  };
  Xyzz product;
  MulBase({&k, 1}, entry_at, {&product, 1});
  return product;
}

Xyzz MulBaseDefended(const Words& k, const std::vector<Affine>& /*multiples*/) {
  Xyzz product;
  MulBase({&k, 1}, {&product, 1});
  return product;
}

// Times k*G for scalars too many for the branch predictor to learn.
template <Xyzz (*kMultiply)(const Words&, const std::vector<Affine>&),
          Spacing kSpacing = Spacing::kConsecutive>
void Multiplications(benchmark::State& state) {
  const Affine generator = {Enter<Fp>(Splat(kGenerator.x)), Enter<Fp>(Splat(kGenerator.y))};
  const std::vector<Affine> multiples = Multiples({&generator, 1}, kPointMultiples, kSpacing);
  std::mt19937_64 random(std::random_device{}());
  Words k = {1};
  Xyzz product = kMultiply(k, multiples);
  for ([[maybe_unused]] auto _ : state) {
    k = {random(), random(), random(), random() >> 1};
    product = kMultiply(k, multiples);
    benchmark::DoNotOptimize(&product);
  }
  const SecretVector<Affine> both = ToAffine(std::array{product, MulBaseDefended(k, {})});
  bench::Expect(state, ToWords(both[0].y) == ToWords(both[1].y));
}

constexpr std::array<bench::Part, 6> kVariants = {{
    {"ecdh_neither", 1, Multiplications<MulByNafVartime<Reads::kDirect>, Spacing::kOdd>},
    {"ecdh_whole", 1, Multiplications<MulByNafVartime<Reads::kWhole>, Spacing::kOdd>},
    {"ecdh_regular", 1, Multiplications<MulByBoothVartime>},
    {"ecdh_both", 1, Multiplications<MulDefended>},
    {"nonce_regular", 1, Multiplications<MulBaseVartime>},
    {"nonce_both", 1, Multiplications<MulBaseDefended>},
}};

}  // namespace
}  // namespace pathseal::crypto::scalar
PATHSEAL_END_TARGET

namespace pathseal::crypto::scalar {
[[maybe_unused]] const bool kDefencesRegistered = bench::RegisterParts(Backend::kScalar, kVariants);
}  // namespace pathseal::crypto::scalar
