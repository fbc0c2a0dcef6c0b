// Whether a public point lies on the curve. The curve's order is prime, so every such point is in
// the group.
//
// Needs: weierstrass.inc and square_root.inc.
// Defines: MembershipVartime and DecompressVartime, as KernelTable describes them.

inline Membership MembershipVartime(const Point& point) {
  const Mask on_curve =
      IsZero(Square(Enter<Fp>(Splat(point.y))) - CurveEquation(Enter<Fp>(Splat(point.x))));
  return AnyVartime(on_curve) ? Membership::kInGroup : Membership::kOffCurve;
}

inline Membership DecompressVartime(bool y_bit, Point& point) {
  point.y = LaneOf(Leave(SquareRootCandidateVartime(CurveEquation(Enter<Fp>(Splat(point.x))))), 0);
  // y is never 0 on a curve of odd order, so p - y is in range and has the other parity.
  if (point.y[0] % 2 != y_bit) point.y = Difference(Parameters::kP, point.y);
  return MembershipVartime(point);
}
