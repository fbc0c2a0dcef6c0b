// Whether a public point lies in the subgroup of prime order.
//
// Needs: lambda.inc and linear_maps.inc, and so one lane.
// Defines: MembershipVartime and DecompressVartime, as KernelTable describes them.

// That subgroup holds the points that can be halved once for a cofactor of 2, and twice for 4.
// A point can be halved if its x has the trace of a.
inline Membership MembershipVartime(const Point& point) {
  const auto [x, y] = InEveryLane(point);
  const Fp a = Enter<Fp>(Splat(Parameters::kA)), b = Enter<Fp>(Splat(Parameters::kB));
  if (!AnyVartime(IsZero(MulAdd(y, x + y, Square(x), x + a) + b))) return Membership::kOffCurve;
  if (TraceVartime(x + a)) return Membership::kOutsideSubgroup;
  static_assert(Parameters::kCofactor == 2 || Parameters::kCofactor == 4);
  // With a cofactor of 4, a has trace 0, so the half can be halved if its x has trace 0. Its x^2,
  // which has the same trace, is y + x*lambda or that plus x, where lambda^2 + lambda = x + a. The
  // test above showed that x has trace 0, so either will do.
  if (Parameters::kCofactor == 4 && TraceVartime(y + x * SolveQuadraticVartime(x + a)))
    return Membership::kOutsideSubgroup;
  return Membership::kInGroup;
}

// SEC 1, section 2.3.4: the bit is the lowest of s = y/x, and s^2 + s = x + a + b/x^2.
inline Membership DecompressVartime(bool y_bit, Point& point) {
  if (crypto::IsZero(point.x) != 0) return Membership::kOutsideSubgroup;  // It has order 2.
  const Fp x = Enter<Fp>(Splat(point.x));
  Words s = ToWords(SolveQuadraticVartime(x + Enter<Fp>(Splat(Parameters::kA)) +
                                          Times<Parameters::kB>(Square(InvertVartime(x)))));
  s[0] = (s[0] & ~uint64_t{1}) | uint64_t{y_bit};
  point.y = LaneOf(Leave(x * Enter<Fp>(s)), 0);
  return MembershipVartime(point);
}
