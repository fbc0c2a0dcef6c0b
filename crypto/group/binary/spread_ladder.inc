// The Montgomery ladder for a lone multiplication, which would otherwise use one lane of eight.
//
// Needs: ladder.inc with eight lanes, and MultiplyEvenLimbs (field/binary/vpclmul.inc or
//   emulated.inc).
// Defines: SpreadLadder.

// k*P for one point and one secret scalar, which all eight lanes must hold. The products of a step
// lie side by side in the lanes, so it costs 1.5M + 1S. With the rungs (x1 : z1) and (x2 : z2), of
// which the first is to be doubled, and P's abscissa x, it needs
//
//   the double  b*(z1*z1)^2 + (x1*x1)^2 :     (x1*z1)^2
//   the sum     b*(z1*z2)^2 + (x1*x2)^2 : x*((x1*z2)^2 + (z1*x2)^2)
//
// kLeft and kRight choose the factors of the products in brackets. After squaring, each pair of
// lanes makes one coordinate in its even lane, where a half-price product applies b or x. The swap
// is a permutation in registers, whose index may be secret.
[[gnu::noinline]] Projective SpreadLadder(const Coordinates& p, const Words& scalar) {
  constexpr uint64_t kX1 = 0, kZ1 = 2, kX2 = 4, kZ2 = 6;
  constexpr Word kLeft = {kZ1, kX1, kX1, kX1, kZ1, kX1, kX1, kZ1};
  constexpr Word kRight = {kZ1, kX1, kZ1, kZ1, kZ2, kX2, kZ2, kX2};
  const auto in_lanes = [](Word flags, const Fp& a) { return IsOdd(flags) & a; };
  const Mask last = IsOdd(Word{0, 0, 0, 0, 0, 0, 1, 0});
  const Fp factors =
      in_lanes(Word{1, 0, 0, 0, 1, 0, 0, 0}, Enter<Fp>(Splat(Parameters::kB))) + (last & p.x);
  Fp rungs = in_lanes(Word{1, 0, 0, 0, 0, 0, 1, 0}, One<Fp>()) +
             in_lanes(Word{0, 0, 0, 0, 1, 0, 0, 0}, p.x);

  const Part k = Folded(scalar);
  Word swapped{};
  for (size_t bit = kOrderBits - 1; bit-- > 0;) {
    const Word set = BitsAt(k.magnitude, bit, 1) * kX2;
    const Word swap = set ^ swapped;
    swapped = set;
    const Fp even = Square(Permute(rungs, kLeft ^ swap) * Permute(rungs, kRight ^ swap));
    const Fp odd = Permute(even, kLaneNumbers ^ 1);
    rungs =
        Reduced<Karatsuba<kWords, MultiplyEvenLimbs>>(even + (last & odd), factors) + (~last & odd);
  }
  const auto at = [&](uint64_t lane) { return Permute(rungs, swapped ^ lane); };
  return Recover(p, {at(kX1), at(kZ1)}, {at(kX2), at(kZ2)}, k.negative);
}
