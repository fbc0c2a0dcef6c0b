// The group law of y^2 = x^3 + ax + b over a prime field, in each lane. The formulas are
// constant-time. Costs count multiplications (M) and squarings (S).
//
// Needs: a PrimeField Fp, and field.inc.
// Defines: a GroupLaw (group/contract.inc), with Jacobian as ForDoubling and Xyzz as ForAdding;
//   CheapAffineSums; CurveEquation.

static_assert(Parameters::kA == -3 || Parameters::kA == 0);

struct Affine {
  Fp x, y;
};

// (x/z^2, y/z^3): the cheapest form to double.
struct Jacobian {
  Fp x, y, z;
};

// (x/zz, y/zzz) with zz^3 = zzz^2: the cheapest form to add to. zz = 0 is infinity.
struct Xyzz {
  Fp x, y, zz, zzz;
};

// The names under which shared code knows these forms, and a point as it is encoded.
using ForDoubling = Jacobian;
using ForAdding = Xyzz;
using Coordinates = Affine;
PATHSEAL_INLINE Affine FromCoordinates(const Coordinates& p) { return p; }
PATHSEAL_INLINE Coordinates ToCoordinates(const Affine& p) { return p; }

PATHSEAL_INLINE Mask IsInfinity(const Xyzz& p) { return IsZero(p.zz); }
PATHSEAL_INLINE Mask HasAbscissa(const Xyzz& p, const Fp& x) { return IsZero(x * p.zz - p.x); }
PATHSEAL_INLINE Xyzz Opposite(const Xyzz& p) { return {p.x, -p.y, p.zz, p.zzz}; }

// A table's entry and the sign to give it.
struct Addend {
  Affine point;
  Mask negative;

  PATHSEAL_INLINE auto y() const { return NegateIf(negative, point.y); }
};

PATHSEAL_INLINE Jacobian ToDoubling(const Addend& a) { return {a.point.x, a.y(), One<Fp>()}; }
PATHSEAL_INLINE Xyzz ToAdding(const Addend& a) { return {a.point.x, a.y(), One<Fp>(), One<Fp>()}; }

inline Xyzz ToAdding(const Jacobian& p) {
  const Fp zz = Square(p.z);
  return {p.x, p.y, zz, zz * p.z};
}

PATHSEAL_INLINE Affine Select(Mask m, const Affine& a, const Affine& b) {
  return {Select(m, a.x, b.x), Select(m, a.y, b.y)};
}
PATHSEAL_INLINE Jacobian Select(Mask m, const Jacobian& a, const Jacobian& b) {
  return {Select(m, a.x, b.x), Select(m, a.y, b.y), Select(m, a.z, b.z)};
}
PATHSEAL_INLINE Xyzz Select(Mask m, const Xyzz& a, const Xyzz& b) {
  return {Select(m, a.x, b.x), Select(m, a.y, b.y), Select(m, a.zz, b.zz), Select(m, a.zzz, b.zzz)};
}

inline Xyzz Permute(const Xyzz& p, Word index) {
  return {Permute(p.x, index), Permute(p.y, index), Permute(p.zz, index), Permute(p.zzz, index)};
}

// What y^2 must be.
inline Fp CurveEquation(const Fp& x) {
  const Fp a = Parameters::kA == 0 ? Fp{} : Fp(-Thrice(One<Fp>()));
  return (Square(x) + a) * x + Enter<Fp>(Splat(Parameters::kB));
}

// 3x^2 + a*z^4, the numerator of the tangent's slope. `square` is x^2 if a = 0. For a = -3 it is
// z^2, and the value factors as 3(x - z^2)(x + z^2).
PATHSEAL_INLINE auto TangentRise(const Fp& x, const auto& square) {
  if constexpr (Parameters::kA == 0) {
    return Carry(Thrice(square));
  } else {
    return Carry(Thrice((x - square) * (x + square)));
  }
}

// p = 2^times * p, at 4M + 4S each, or 3M + 4S if a = 0. No exceptions: the order is odd.
[[gnu::noinline]] void Double(Jacobian& p, size_t times) {
  Fp x = p.x, z = p.z;
  Fp::Wide twice_y = Twice(p.y);  // Working with 2y saves three additions a pass.
  for (size_t i = 0; i < times; ++i) {
    // This comes first, since it starts the longest chain of products that wait for each other.
    const auto square = Square(Parameters::kA == 0 ? x : z);
    const auto yy = Square(twice_y);
    const auto slope = TangentRise(x, square);
    const auto xyy = x * yy;
    z = twice_y * z;
    x = Square(slope) - Twice(xyy);
    twice_y = MulSubSquare(slope, Twice(xyy - x), yy);
  }
  // Getting y from 2y would take a halving. (4x, 8y, 2z) is the same point, and takes none.
  p = {Twice(Twice(x)), Twice(Twice(twice_y)), Twice(z)};
}

// A sum's denominator is the product of its operands' denominators and a power of dx, the
// difference of their abscissas. So it is 0 exactly if they are equal or opposite, or one is
// infinity, as GroupLaw requires.

// What all projective additions share. Over a common denominator, (x, y) is one operand and (dx,
// dy) is the other minus it. The result has the sum's numerators, and dx^2 and dx^3 for its
// denominators. Cost: 4M + 2S.
struct Chord {
  Fp x, y, dx2, dx3;
};
PATHSEAL_INLINE Chord FollowChord(const auto& x, const auto& y, const auto& dx, const auto& dy) {
  const auto dx2 = Square(dx);
  const auto dy2 = Square(dy);
  const auto dx3 = dx * dx2;
  const auto scaled_x = x * dx2;
  const Fp sum_x = dy2 - (dx3 + Twice(scaled_x));
  return {sum_x, MulSub(dy, scaled_x - sum_x, y, dx3), dx2, dx3};
}

// Cost: 8M + 2S. `sum` may be p, which spares a running sum a copy at each step.
[[gnu::noinline]] void Add(const Xyzz& p, const Addend& q, Xyzz& sum) {
  const Chord c = FollowChord(p.x, p.y, Carry(q.point.x * p.zz - p.x), Carry(q.y() * p.zzz - p.y));
  sum.x = c.x;
  sum.y = c.y;
  sum.zz = p.zz * c.dx2;
  sum.zzz = p.zzz * c.dx3;
}

// Cost: 8M + 3S. `sum` may be p.
[[gnu::noinline]] void Add(const Jacobian& p, const Addend& q, Jacobian& sum) {
  const auto zz = Square(p.z);
  const auto dx = Carry(q.point.x * zz - p.x);
  const Chord c = FollowChord(p.x, p.y, dx, Carry(q.y() * p.z * zz - p.y));
  sum.x = c.x;
  sum.y = c.y;
  sum.z = p.z * dx;
}

// Cost: 12M + 2S.
[[gnu::noinline]] Xyzz Add(const Xyzz& p, const Xyzz& q) {
  const auto x = p.x * q.zz;
  const auto y = p.y * q.zzz;
  const Chord c = FollowChord(x, y, Carry(q.x * p.zz - x), Carry(q.y * p.zzz - y));
  return {c.x, c.y, p.zz * q.zz * c.dx2, p.zzz * q.zzz * c.dx3};
}

// Whether Add's finite operands were equal. Where dx = 0, the sum's x is dy^2, which is 0 for equal
// points but not for opposite ones.
inline Mask WasDoubling(const Xyzz& sum) { return IsZero(sum.zz) & IsZero(sum.x); }

// Affine sums come in two steps, so that many can share one inversion. A run is the denominator of
// the slope.
PATHSEAL_INLINE auto ChordRun(const Affine& p, const Affine& q) { return q.x - p.x; }
PATHSEAL_INLINE Fp TangentRun(const Affine& p) { return Twice(p.y); }

// Moves p to its sum with the other point on the line of that slope.
PATHSEAL_INLINE void FollowSlope(const auto& slope, const Fp& other_x, Affine& p) {
  const Fp x = Square(slope) - (p.x + other_x);
  const auto back = p.x - x;
  p.x = x;
  p.y = slope * back - p.y;
}

// Cost: 2M + 1S. The sum keeps p's sign, so neither point need be negated in memory.
[[gnu::noinline]] void AddAffine(Addend& p, const Addend& q, const Fp& inverse_run) {
  const auto rise = NegateIf(p.negative ^ q.negative, q.point.y) - p.point.y;
  FollowSlope(rise * inverse_run, q.point.x, p.point);
}

inline Affine AddAffine(const Affine& p, const Affine& q, const Fp& inverse_run) {
  Addend sum = {p, {}};
  AddAffine(sum, {q, {}}, inverse_run);
  return sum.point;
}

// Cost: 2M + 2S.
[[gnu::noinline]] Affine DoubleAffine(const Affine& p, const Fp& inverse_run) {
  const auto third_of_minus_a =
      Fp::FromWords(Splat(Parameters::kA == 0 ? Integer{} : Fp::Constants::kR));
  Affine sum = p;
  FollowSlope(Thrice(Square(p.x) - third_of_minus_a) * inverse_run, p.x, sum);
  return sum;
}

// No point may be infinity.
inline SecretVector<Affine> ToAffine(std::span<const Xyzz> points) {
  SecretVector<Fp> inverses(points.size());
  for (size_t i = 0; i < points.size(); ++i) inverses[i] = points[i].zzz;
  InvertAll<Fp>(inverses);
  SecretVector<Affine> out(points.size());
  for (size_t i = 0; i < points.size(); ++i) {
    out[i] = {points[i].x * Square(points[i].zz * inverses[i]), points[i].y * inverses[i]};
  }
  return out;
}
