// The Multiplier of a binary curve.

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
