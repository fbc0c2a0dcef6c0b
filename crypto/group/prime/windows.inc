// Multiplication of any point by secret scalars in [1, n-1]: Booth's digits again, and a table of
// the point's multiples that is read whole.

constexpr size_t kPointWindow = 5;
constexpr size_t kPointMultiples = size_t{1} << (kPointWindow - 1);

// P, 2P, ..., 16P for each base.
inline std::vector<Affine> PointMultiples(std::span<const Affine> bases) {
  if (bases.size() > 1) return Multiples(bases, kPointMultiples, Spacing::kConsecutive);
  // One base cannot pay for an inversion in each pass.
  const Addend base = {bases[0], {}};
  Jacobian doubled = ToDoubling(base);
  Double(doubled, 1);
  std::vector<Xyzz> sums = {ToAdding(base), ToAdding(doubled)};
  sums.resize(kPointMultiples);
  for (size_t i = 2; i < kPointMultiples; ++i) Add(sums[i - 1], base, sums[i]);
  const SecretVector<Affine> affine = ToAffine(sums);
  return {affine.begin(), affine.end()};
}

// Reads all of P, 2P, ..., 16P.
PATHSEAL_INLINE Affine SelectMultiple(const Affine* multiples, Word column) {
  Affine found = multiples[0];
  for (size_t i = 1; i < kPointMultiples; ++i)
    found = Select(Equal(column, Splat(i)), multiples[i], found);
  return found;
}

// k*P, given P, 2P, ..., 16P. The parts of k share their doublings.
//
// With one part, the sum before an addition is 32s*P, where 32s <= n/2 + 32, and the addend is a*P
// with |a| <= 16. They are equal or opposite only if s = 0, when the sum is still empty.
// With two, the sum plus or minus the addend is (x + y*lambda)*P, where (x, y) is within 48 of the
// parts over a power of two. So x^2 - xy + y^2 < n. That number is a multiple of n if the point is
// infinity, which again leaves only x = y = 0.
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
