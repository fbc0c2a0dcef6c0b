// Sums over sparse signed digits, for public scalars in one lane. All of it leaks its scalars, and
// gives infinity for a sum that is empty or met an exceptional addition.
//
// Needs: lambda.inc, naf.inc and linear_maps.inc, and so one lane.
// Defines: kInfinity, FromCoordinatesVartime, PartialSumVartime and HornerVartime.

constexpr Projective kInfinity = {};

inline Affine FromCoordinatesVartime(const Coordinates& p) {
  return FromCoordinates(p, InvertVartime(p.x));
}

// A sum that may still be empty, which the addition formulas cannot express.
class PartialSumVartime {
 public:
  void Include(const Affine& point, bool negative) {
    const Addend addend = {point, {-uint64_t{negative}}};
    if (!empty_) return Add(point_, addend, point_);
    point_ = ToAdding(addend);
    empty_ = false;
  }

  void Include(const PartialSumVartime& other) {
    if (other.empty_) return;
    if (empty_) return void(*this = other);
    // When buckets are weighed, an empty one makes the same sum come twice. So equal operands are
    // common here, and are doubled and not given up on.
    const Projective sum = Add(point_, other.point_);
    if (AnyVartime(WasDoubling(sum) & ~IsInfinity(other.point_))) return Double(point_, 1);
    point_ = sum;
  }

  // Applies an endomorphism, such as doubling, so many times.
  void Step(void (*step)(Projective&, size_t), size_t times) {
    if (!empty_) step(point_, times);
  }

  PartialSumVartime operator-() const {
    PartialSumVartime opposite = *this;
    opposite.point_ = Opposite(point_);
    return opposite;
  }

  const Projective& point() const { return point_; }

 private:
  Projective point_ = kInfinity;
  bool empty_ = true;
};

// The sum of step^i(digit i's entry), by Horner's rule from the highest digit down. `step` is the
// map that a digit's place stands for, such as doubling.
inline Projective HornerVartime(DigitSpan digits, std::span<const Affine> table,
                                void (*step)(Projective&, size_t)) {
  PartialSumVartime sum;
  size_t place = digits.size();
  for (size_t i = digits.size(); i-- > 0;) {
    if (digits[i] == 0) continue;
    sum.Step(step, std::exchange(place, i) - i);
    sum.Include(table[std::abs(digits[i]) / 2], digits[i] < 0);
  }
  sum.Step(step, place);
  return sum.point();
}
