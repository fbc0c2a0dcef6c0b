// Multiplication of a public point P by secret scalars in [1, n-1]. Each step doubles five times,
// and adds a Booth digit's multiple of P (see fixed_base.inc). The table of multiples is read
// whole, so no address depends on the digit.
//
// Needs: weierstrass.inc, split.inc, tables.inc and fixed_base.inc.
// Defines: Multiplier, a PointMultiplier (group/contract.inc); MulPoint, PointMultiples,
//   SelectMultiple, kPointWindow and kPointMultiples.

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

// multiples[column] in each lane. The column is secret, so all 16 are read.
PATHSEAL_INLINE Affine SelectMultiple(const Affine* multiples, Word column) {
  Affine found = multiples[0];
  for (size_t i = 1; i < kPointMultiples; ++i)
    found = Select(Equal(column, Splat(i)), multiples[i], found);
  return found;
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
  BoothSum<Jacobian> sum;
  for (size_t step = 0; step < kDigits * kParts; ++step) {
    const size_t part = step % kParts;
    const BoothDigit digit = BoothDigitAt(parts[part], kPointWindow, kDigits - 1 - step / kParts);
    Addend addend = {multiple_at(digit.column), digit.negative};
    if (part == 1) addend.point = Image(addend.point);
    if (step == 0) {
      sum = {ToDoubling(addend), digit.zero};
    } else {
      if (part == 0) Double(sum.point, kPointWindow);
      sum.Include(ToDoubling(addend), addend, digit.zero);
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
