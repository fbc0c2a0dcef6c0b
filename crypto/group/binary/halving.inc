// Public scalars on random curves (Taverne et al., algorithms 2 to 4).

inline Projective DoubleAndAddVartime(const Affine& p, DigitSpan digits, size_t width) {
  std::vector<Projective> odd(size_t{1} << (width - 2), ToAdding({p, {}}));
  Projective twice = odd[0];
  Double(twice, 1);
  for (size_t i = 1; i < odd.size(); ++i) odd[i] = Add(odd[i - 1], twice);
  return HornerVartime(digits, ToAffine(odd, InvertVartime), Double);
}

// Knudsen and Schroeppel. Of the two halves, the one that can be halved again has odd order.
// That needs a cofactor of 2, and so an a of trace 1.
inline Affine HalveVartime(const Affine& p) {
  const Fp lambda = SolveQuadraticVartime(p.x + Fp::FromWords(Splat(Parameters::kA)));
  const Fp t = p.x * (p.x + p.lambda + lambda);
  const Mask other = {-uint64_t{TraceVartime(t)}};
  return {SquareRoot(t + (~other & p.x)), lambda + (other & One<Fp>())};
}

// The digits as a fraction below 1: the last counts for P/2. Halves come out affine, so they are
// gathered by digit, and weighed at the end.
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

// The NAF of k with its point moved kFraction digits up.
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
