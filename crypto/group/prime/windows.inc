// Multiplication of a public point P by secret scalars in [1, n-1]. Each step doubles five times,
// and adds a multiple of P. Booth's signed digits (Gueron and Krasnov, section 6) halve the table
// of those, as negating a point is nearly free. The table is read whole, so no address depends on a
// digit.
//
// Needs: weierstrass.inc, split.inc and tables.inc.
// Defines: Multiplier, a PointMultiplier (group/contract.inc); MulPoint, PointMultiples,
//   SelectMultiple, kPointWindow and kPointMultiples.

// A digit in [-2^(window-1), 2^(window-1)].
struct BoothDigit {
  Word column;  // |digit| - 1; meaningless for zero.
  Mask negative, zero;
};

// The digits of a magnitude below 2^(bits - 1). Its top bit is clear, so no carry leaves the last.
constexpr size_t BoothDigits(size_t bits, size_t window) { return (bits + window - 1) / window; }

// Digit i, with k's sign applied. It is the window's bits as a two's complement number, plus the
// bit just below the window, which makes up for the lower digit having counted it as negative.
PATHSEAL_INLINE BoothDigit BoothDigitAt(const Part& k, size_t window, size_t i) {
  const Word bits = i == 0 ? BitsAt(k.magnitude, 0, window) << 1
                           : BitsAt(k.magnitude, window * i - 1, window + 1);
  const Mask negative = IsOdd(bits >> window);
  const Word size = (((bits ^ negative.bits) & ((uint64_t{1} << window) - 1)) + 1) >> 1;
  return {size - 1, negative ^ k.negative, Equal(size, Word{})};
}

// A running sum of secret digits' multiples. Add can neither start from infinity nor add it. So the
// addition always runs, and masks discard its result where the digit is zero or the sum is empty.
struct BoothSum {
  PATHSEAL_INLINE void Include(const Addend& addend, Mask zero) {
    Jacobian sum;
    Add(point, addend, sum);
    point = Select(zero, point, Select(empty, ToDoubling(addend), sum));
    empty = empty & zero;
  }

  Jacobian point;
  Mask empty;
};

constexpr size_t kPointWindow = 5;
constexpr size_t kPointMultiples = size_t{1} << (kPointWindow - 1);

// P, 2P, ..., 16P for each base.
inline std::vector<Affine> PointMultiples(std::span<const Affine> bases) {
  if (bases.size() > 1) return Multiples(bases, kPointMultiples, Spacing::kConsecutive);
  // Multiples inverts once in each pass, which does not pay for one vector of bases. Here the sums
  // stay projective, and share one inversion at the end.
  const Addend base = {bases[0], {}};
  Jacobian doubled = ToDoubling(base);
  Double(doubled, 1);
  std::vector<Xyzz> sums = {ToAdding(base), ToAdding(doubled)};
  sums.resize(kPointMultiples);
  for (size_t i = 2; i < kPointMultiples; ++i) Add(sums[i - 1], base, sums[i]);
  const SecretVector<Affine> affine = ToAffine(sums);
  return {affine.begin(), affine.end()};
}

// multiples[column] in each lane. The column is secret, so all 16 are read. AVX2's registers hold
// only one coordinate at a time.
PATHSEAL_INLINE Affine SelectMultiple(const Affine* multiples, Word column) {
  const auto select = [&](Fp Affine::* coordinate) PATHSEAL_INLINE_LAMBDA {
    Fp found = multiples[0].*coordinate;
    for (size_t i = 1; i < kPointMultiples; ++i)
      found = Select(Equal(column, Splat(i)), multiples[i].*coordinate, found);
    return found;
  };
  return {select(&Affine::x), select(&Affine::y)};
}

// k*P, where multiple_at(i) is (i + 1)*P. The parts of k (see split.inc) share their doublings. No
// addition whose result is kept is exceptional:
//
// With one part, the sum before an addition is 32s*P, where 32s <= n/2 + 32, and the addend is a*P
// with |a| <= 16. They are equal or opposite only if s = 0, when the sum is still empty.
//
// With two, an exception means that the sum plus or minus the addend is infinity. That point is
// (x + y*lambda)*P, where (x, y) is within 48 of the parts divided by a power of two. SplitShort's
// bound then gives x^2 - xy + y^2 < n. But that number is a multiple of n if the point is infinity,
// which leaves only x = y = 0, and again an empty sum.
PATHSEAL_INLINE Xyzz MulPoint(const Words& scalar, std::invocable<Word> auto multiple_at) {
  const Parts parts = SplitShort(scalar);
  constexpr size_t kDigits = BoothDigits(kPartBits, kPointWindow);
  BoothSum sum;
  for (size_t step = 0; step < kDigits * kParts; ++step) {
    const size_t part = step % kParts;
    const BoothDigit digit = BoothDigitAt(parts[part], kPointWindow, kDigits - 1 - step / kParts);
    Addend addend = {multiple_at(digit.column), digit.negative};
    if (part == 1) addend.point = Image(addend.point);
    if (step == 0) {
      sum = {ToDoubling(addend), digit.zero};
    } else {
      if (part == 0) Double(sum.point, kPointWindow);
      sum.Include(addend, digit.zero);
    }
  }
  return ToAdding(sum.point);
}

inline Xyzz MulPoint(const Words& scalar, const Affine* multiples) {
  return MulPoint(scalar, [&](Word column) { return SelectMultiple(multiples, column); });
}

// Multiplies each of some vectors of points.
class Multiplier {
 public:
  explicit Multiplier(std::span<const Affine> points) : multiples_(PointMultiples(points)) {}

  Xyzz Times(size_t vector, const Words& k) const {
    return MulPoint(k, &multiples_[vector * kPointMultiples]);
  }
  Xyzz TimesVartime(size_t vector, const Words& k) const { return Times(vector, k); }

 private:
  std::vector<Affine> multiples_;
};
