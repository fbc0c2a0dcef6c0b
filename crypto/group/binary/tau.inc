// Public scalars on Koblitz curves (Solinas; Taverne et al., section 4). On those curves, squaring
// both coordinates (the Frobenius map) multiplies a point by a complex number tau with
// tau^2 = mu*tau - 2. So a scalar written in base tau needs squarings in place of doublings. All of
// it leaks its scalars, and gives infinity where it met an exceptional addition.
//
// Needs: signed_digits.inc and what it needs.
// Defines: MulByTauVartime and TauShareVartime; TauNumber, ReduceModuloDelta, TauDigitSet,
//   kTauDigitSets, TauNafVartime and Frobenius.

constexpr int kMu = Parameters::kA[0] == 1 ? 1 : -1;

// x + y*tau.
template <class Int>
struct TauNumber {
  Int x, y;

  constexpr Int Norm() const { return x * x + kMu * x * y + 2 * y * y; }
};

constexpr size_t kHalfWords = (kFieldBits / 2 + 8 + 63) / 64;
using HalfInt = _BitInt(64 * kHalfWords);
using WideInt = _BitInt(64 * (kHalfWords + kWords));

constexpr WideInt ToWide(const auto& words) {
  WideInt out = 0;
  for (size_t i = kWords; i-- > 0;) out = out << 64 | words[i];
  return out;
}

// k modulo delta = 1 + tau + ... + tau^(m-1), where m is the field's degree. Delta times any point
// of the group is infinity, so the remainder acts as k does, with half as many digits in base tau.
// The quotient k * conjugate(delta) / n is only estimated: any quotient gives a valid remainder,
// and a near one gives a short one.
template <class P = Parameters>
TauNumber<HalfInt> ReduceModuloDelta(const Words& words) {
  static constexpr TauNumber<WideInt> kDelta = [] {
    TauNumber<WideInt> sum = {};
    for (size_t i = 0; i < kFieldBits; ++i) sum = {1 - 2 * sum.y, sum.x + kMu * sum.y};
    return sum;
  }();
  static_assert(kDelta.Norm() == ToWide(P::kN));
  constexpr size_t kShift = kOrderBits + 4;
  constexpr WideInt kScaleX = ((kDelta.x + kMu * kDelta.y) << kShift) / ToWide(P::kN);
  constexpr WideInt kScaleY = (-kDelta.y << kShift) / ToWide(P::kN);
  const WideInt k = ToWide(words), half = WideInt{1} << (kShift - 1);
  // The remainder is short, so its terms may wrap around.
  using Wrapping = unsigned _BitInt(64 * kHalfWords);
  const auto qx = Wrapping((k * kScaleX + half) >> kShift),
             qy = Wrapping((k * kScaleY + half) >> kShift);
  const auto dx = Wrapping(kDelta.x), dy = Wrapping(kDelta.y);
  return {HalfInt(Wrapping(k) - qx * dx + 2 * qy * dy), HalfInt(-(qx * dy + qy * (dx + kMu * dy)))};
}

// The digits of a width. Modulo tau^width, every x + y*tau equals an integer modulo 2^width; the
// member `tau` is that integer for tau itself. An odd digit u stands for numbers[u/2], the number
// of least norm that equals u in this sense.
struct TauDigitSet {
  explicit constexpr TauDigitSet(size_t width) : modulus(1 << width) {
    while ((tau * tau - kMu * tau + 2) % modulus != 0) tau += 2;
    for (int x = -7; x <= 7; x += 2) {
      for (int y = -7; y <= 7; ++y) {
        const int digit = DigitOf(x, y);
        if (digit < 0) continue;
        TauNumber<int>& best = numbers[digit / 2];
        if (best.x == 0 || TauNumber<int>{x, y}.Norm() < best.Norm()) best = {x, y};
      }
    }
  }

  // Only the low bits of x and y matter.
  constexpr int DigitOf(int x, int y) const {
    return ((x + y * tau + modulus / 2) & (modulus - 1)) - modulus / 2;
  }

  size_t size() const { return modulus / 4; }

  int modulus, tau = 0;
  std::array<TauNumber<int>, 16> numbers{};
};

constexpr std::array kTauDigitSets = {TauDigitSet(2), TauDigitSet(3), TauDigitSet(4),
                                      TauDigitSet(5), TauDigitSet(6)};

// The tau-adic NAF, for a width from 2 to 6. While k is not zero: if x is odd, subtract the digit's
// number, which makes k a multiple of tau^width; then divide by tau.
template <class Int>
Digits TauNafVartime(TauNumber<Int> k, size_t width) {
  const TauDigitSet& set = kTauDigitSets[width - 2];
  Digits digits;
  digits.reserve(8 * sizeof k);
  while (k.x != 0 || k.y != 0) {
    int digit = 0;
    if ((k.x & 1) != 0) {
      digit = set.DigitOf(static_cast<uint8_t>(k.x), static_cast<uint8_t>(k.y));
      const auto [x, y] = set.numbers[std::abs(digit) / 2];
      const int sign = digit < 0 ? -1 : 1;
      k = {k.x - sign * x, k.y - sign * y};
    }
    digits.push_back(static_cast<int8_t>(digit));
    const Int half = k.x >> 1;
    k = {kMu > 0 ? k.y + half : k.y - half, -half};
  }
  return digits;
}

[[gnu::noinline]] void Frobenius(Projective& p, size_t times) {
  for (size_t i = 0; i < times; ++i) p = {Square(p.x), Square(p.lambda), Square(p.z)};
}

// Taverne et al.'s algorithm 6, from the lowest digit up. Tau is applied to the affine p, for two
// squarings, and not to a projective sum, for three. Each image goes to the bucket of its digit's
// magnitude, and the buckets are multiplied by their digits' numbers at the end.
inline Projective TauAndAddVartime(Affine p, DigitSpan digits, size_t width) {
  const TauDigitSet& set = kTauDigitSets[width - 2];
  std::vector<PartialSumVartime> buckets(set.size());
  for (const int8_t digit : digits) {
    if (digit != 0) buckets[std::abs(digit) / 2].Include(p, digit < 0);
    p = {Square(p.x), Square(p.lambda)};
  }
  std::vector<Digits> weights(set.size());
  for (size_t i = 0; i < set.size(); ++i) weights[i] = TauNafVartime(set.numbers[i], 2);
  PartialSumVartime sum;
  for (size_t place = std::ranges::max(weights, {}, &Digits::size).size(); place-- > 0;) {
    sum.Step(Frobenius, 1);
    for (size_t i = 0; i < set.size(); ++i) {
      if (place < weights[i].size() && weights[i][place] != 0)
        sum.Include(weights[i][place] < 0 ? -buckets[i] : buckets[i]);
    }
  }
  return sum.point();
}

template <class P = Parameters>
Projective MulByTauVartime(const Coordinates& p, const Words& k, size_t width) {
  return TauAndAddVartime(FromCoordinatesVartime(p), TauNafVartime(ReduceModuloDelta<P>(k), width),
                          width);
}

// Share 0 takes the kLower lowest digits, and share 1 the rest. That one starts from tau^kLower *
// p, which it gets from the table for kLower squarings that inversions use too. If there are too
// few digits to share, both give infinity, and the caller falls back.
template <class P = Parameters>
Projective TauShareVartime(const Coordinates& point, const Words& k, size_t width, size_t which) {
  constexpr size_t kLower = (kFieldBits - 1) / 2;
  const Digits digits = TauNafVartime(ReduceModuloDelta<P>(k), width);
  if (digits.size() <= kLower) return kInfinity;
  const Affine p = FromCoordinatesVartime(point);
  const auto up = ByTablesVartime::Apply<kLower>;
  return which == 0
             ? TauAndAddVartime(p, DigitSpan(digits).first(kLower), width)
             : TauAndAddVartime({up(p.x), up(p.lambda)}, DigitSpan(digits).subspan(kLower), width);
}
