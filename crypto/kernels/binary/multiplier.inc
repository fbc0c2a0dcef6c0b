// The Multiplier of a binary curve. The ladder has no exceptions, so it serves secret scalars, and
// public ones on which a faster method gave up.
//
// Needs: ladder.inc, and MultiplyVartime(p, k): the back end's fastest k*p for a public k, which
//   may give up and return infinity.
// Defines: Multiplier, a PointMultiplier (group/contract.inc).

// Multiplies each of some vectors of points.
class Multiplier {
 public:
  explicit Multiplier(std::span<const Coordinates> points)
      : points_(points.begin(), points.end()) {}

  Projective Times(size_t vector, const Words& k) const { return Ladder(points_[vector], k); }
  Projective TimesVartime(size_t vector, const Words& k) const {
    const Projective product = MultiplyVartime(points_[vector], k);
    return AnyVartime(IsInfinity(product)) ? Times(vector, k) : product;
  }

 private:
  std::vector<Coordinates> points_;
};
