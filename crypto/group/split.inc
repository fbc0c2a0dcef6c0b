// Writes a scalar k below n as kParts signed parts. On most curves the one part is k itself, modulo
// n. With Gallant, Lambert and Vanstone's endomorphism, k = k0 + k1*lambda (mod n), where both
// parts are half as long. Multiplying a point by lambda is one field product, so that halves the
// doublings.
//
// Everything here is constant-time, and k may be secret.
//
// Needs: words.inc, field.inc, Fp and a GroupLaw's Affine.
// Defines: kOrderBits, kParts, kPartBits, Part and Parts; Folded and MadeOdd; SplitShort and
//   SplitOdd; Image.

constexpr size_t kOrderBits = BitLengthVartime(Parameters::kN);
constexpr size_t kParts = kPartsOf<Parameters>;
constexpr size_t kPartBits = kPartBitsOf<Parameters>;

struct Part {
  Words magnitude;
  Mask negative;
};
using Parts = std::array<Part, kParts>;

// lambda*p = (beta*x, y) on a curve with an endomorphism, at a cost of 1M. Otherwise p.
template <class P = Parameters>
PATHSEAL_INLINE Affine Image(Affine p) {
  if constexpr (kPartsOf<P> == 2)
    p.x = p.x * Fp::FromWords(Splat(InMontgomeryForm<Field<P::kP>>(P::kGlv.beta)));
  return p;
}

// k, or where `negative` is set the same scalar as -(n - k).
PATHSEAL_INLINE Part WithSign(const Words& k, Mask negative) {
  Words opposite;
  Subtract(Splat(Parameters::kN), k, opposite);
  return {Select(negative, opposite, k), negative};
}

// Folding: k as itself or as -(n - k), whichever has a magnitude below n/2.
PATHSEAL_INLINE Part Folded(const Words& k) {
  return WithSign(k, IsLess(Splat(ShiftRight(Parameters::kN, 1)), k));
}

// k as itself or as -(n - k), whichever has an odd magnitude.
PATHSEAL_INLINE Part MadeOdd(const Words& k) { return WithSign(k, ~IsOdd(k[0])); }

// To the nearest lattice point, or to a neighbour that leaves both parts odd.
enum class Rounding { kShortest, kOdd };

// The pairs (x, y) with x + y*lambda = 0 mod n form a lattice with the basis (a, b) and (b, b - a),
// for the a and b of Glv. Subtracting any of its points from (k, 0) gives valid parts, and a near
// one gives short parts. In that basis (k, 0) has the coordinates k*(a - b)/n and k*b/n, and
// rounding them gives such a point.
template <class P>
class Lattice {
 public:
  template <Rounding kRounding>
  PATHSEAL_INLINE static Parts Split(const Words& k) {
    std::array<std::array<Integer, 2>, kLanes> lanes;
    for (size_t i = 0; i < kLanes; ++i) lanes[i] = SplitOne<kRounding>(LaneOf(k, i));
    Parts parts;
    for (size_t part = 0; part < kParts; ++part) {
      Rows rows;
      for (size_t i = 0; i < kLanes; ++i) rows[i] = lanes[i][part].data();
      const Words value = Load(rows);
      Words opposite;
      Subtract({}, value, opposite);
      const Mask negative = IsOdd(value.back() >> 63);
      parts[part] = {Select(negative, opposite, value), negative};
    }
    return parts;
  }

 private:
  static constexpr Integer kA = P::kGlv.a, kB = P::kGlv.b, kC = Difference(kA, kB);
  static_assert(Sum(Product(kA, kC), Product(kB, kB)) == Parameters::kN);

  // A division's time could leak k, so k is multiplied by kScales, the fractions (a - b)/n and b/n
  // with kShift bits after the point. The coordinates come out too small by under 2^-kGuard, and
  // the assertion checks that kPartBits has room for that.
  static constexpr size_t kGuard = 30, kShift = kOrderBits + kGuard;
  static_assert(BitLengthVartime(Sum(Sum(kA, kB), ShiftRight(Sum(kA, kB), kGuard - 2))) ==
                kPartBits);
  static constexpr std::array kScales = {DivideShifted(kC, kShift, Parameters::kN).quotient,
                                         DivideShifted(kB, kShift, Parameters::kN).quotient};
  static constexpr size_t kShortWords = (kPartBits + kGuard + 64) / 64;

  // The parts in two's complement, over kWords.
  template <Rounding kRounding>
  PATHSEAL_INLINE static std::array<Integer, 2> SplitOne(const Integer& k) {
    // Modulo 2, the coordinates that leave both parts odd.
    const uint64_t even = k[0] + 1;
    const std::array parities = {kC[0] * even + kB[0], kB[0] * even + kA[0]};
    std::array<Integer, 2> c;
    PATHSEAL_UNROLL for (size_t i = 0; i < 2; ++i) {
      const Integer scaled = Product<kWords, kShortWords>(k, kScales[i]);
      c[i] = ShiftRight(scaled, kShift);
      const uint64_t up = kRounding == Rounding::kOdd ? (c[i][0] ^ parities[i]) & 1
                                                      : crypto::BitsAt(scaled, kShift - 1, 1);
      c[i] = Sum(c[i], {up});
    }
    return {Difference(k, Sum(Times(c[0], kA), Times(c[1], kB))),
            Difference(Times(c[1], kC), Times(c[0], kB))};
  }

  PATHSEAL_INLINE static Integer Times(const Integer& a, const Integer& b) {
    return Product<kShortWords, kShortWords, kWords>(a, b);
  }
};

// Magnitudes below 2^(kPartBits - 1). Two parts also have k0^2 - k0*k1 + k1^2 < 0.76n.
template <class P = Parameters>
Parts SplitShort(const Words& k) {
  if constexpr (kPartsOf<P> == 1) {
    return {Folded(k)};
  } else {
    return Lattice<P>::template Split<Rounding::kShortest>(k);
  }
}

// Odd magnitudes below 2^kPartBits.
template <class P = Parameters>
Parts SplitOdd(const Words& k) {
  if constexpr (kPartsOf<P> == 1) {
    return {MadeOdd(k)};
  } else {
    return Lattice<P>::template Split<Rounding::kOdd>(k);
  }
}
