// Public scalars on curves that are not Koblitz curves (Taverne et al., algorithms 2 to 4). Halving
// a point takes a half-trace, a square root and one product, and can stand in for doubling. It is
// right only on curves of cofactor 2. All of it leaks its scalars, and gives infinity where it met
// an exceptional addition.
//
// Needs: signed_digits.inc and what it needs; Fn.
// Defines: MulByHalvingVartime, HalvingShareVartime and DoubleAndAddVartime.

// p times the NAF `digits`, from a table of p, 3p, 5p and so on.
inline Projective DoubleAndAddVartime(const Affine& p, DigitSpan digits, size_t width) {
  std::vector<Projective> odd(size_t{1} << (width - 2), ToAdding({p, {}}));
  Projective twice = odd[0];
  Double(twice, 1);
  for (size_t i = 1; i < odd.size(); ++i) odd[i] = Add(odd[i - 1], twice);
  return HornerVartime(digits, ToAffine(odd, InvertVartime), Double);
}

// p/2, by Knudsen and Schroeppel's method. It undoes the doubling formulas: the half's lambda
// solves lambda^2 + lambda = x + a. The two solutions give two halves, and the one in the group is
// the one that can be halved again, which the trace of t tells. That needs a cofactor of 2, and so
// an a of trace 1.
inline Affine HalveVartime(const Affine& p) {
  const Fp lambda = SolveQuadraticVartime(p.x + Fp::FromWords(Splat(Parameters::kA)));
  const Fp t = p.x * (p.x + p.lambda + lambda);
  const Mask other = {-uint64_t{TraceVartime(t)}};
  return {SquareRoot(t + (~other & p.x)), lambda + (other & One<Fp>())};
}

// p times the digits read as a binary fraction: the last counts for p/2, the one before for p/4.
// Halving needs an affine point, so it is p that is halved, and not the sum. Each half goes to the
// bucket of its digit's magnitude, and the buckets are multiplied by those at the end.
inline Projective HalveAndAddVartime(Affine p, DigitSpan digits, size_t width) {
  std::vector<PartialSumVartime> buckets(size_t{1} << (width - 2));
  for (size_t i = digits.size(); i-- > 0;) {
    p = HalveVartime(p);
    if (digits[i] != 0) buckets[std::abs(digits[i]) / 2].Include(p, digits[i] < 0);
  }
  // The sum of (2i + 1) * bucket i.
  PartialSumVartime above, weighed;
  for (size_t i = buckets.size() - 1; i > 0; --i) {
    above.Include(buckets[i]);
    weighed.Include(above);
  }
  weighed.Step(Double, 1);
  above.Include(buckets[0]);
  weighed.Include(above);
  return weighed.point();
}

// The NAF of k * 2^kFraction mod n. It stands for k if digit i counts for 2^(i - kFraction), so the
// lowest kFraction digits are a fraction, for halving.
template <size_t kFraction>
Digits ShiftedNafVartime(const Words& k, size_t width) {
  constexpr Integer kScale = PowerOfTwoMod(kFraction + Fn::Constants::kRadixBits, Parameters::kN);
  return NafVartime(ToWords(Fn::FromWords(k) * Fn::FromWords(Splat(kScale))), width);
}

inline Projective MulByHalvingVartime(const Coordinates& p, const Words& k, size_t width) {
  return HalveAndAddVartime(FromCoordinatesVartime(p), ShiftedNafVartime<kOrderBits + 1>(k, width),
                            width);
}

// Share 0 halves through the lower digits, and share 1 doubles through the others.
inline Projective HalvingShareVartime(const Coordinates& point, const Words& k, size_t width,
                                      size_t which) {
  constexpr size_t kHalved = kOrderBits * 9 / 16;  // Both then take about as long.
  const Affine p = FromCoordinatesVartime(point);
  const Digits digits = ShiftedNafVartime<kHalved>(k, width);
  return which == 0 ? HalveAndAddVartime(p, DigitSpan(digits).first(kHalved), width)
                    : DoubleAndAddVartime(p, DigitSpan(digits).subspan(kHalved), width);
}
