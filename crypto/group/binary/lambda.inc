// The group law of y^2 + xy = x^3 + ax^2 + b over a binary field, in each lane.
//
// Points keep lambda = x + y/x, the slope of their tangent, in place of y (Oliveira, López, Aranha
// and Rodríguez-Henríquez). Sums are cheaper than in López and Dahab's coordinates, and halving
// needs this form anyway. The only point with x = 0 has order 2, so it is not in the group. The
// opposite of (x, y) is (x, x + y), which makes that of (x, lambda) just (x, lambda + 1).
//
// The formulas are constant-time, and points may be secret. Costs count multiplications (M) and
// squarings (S). In this field, subtraction is addition.
//
// Needs: a BinaryField Fp, and field.inc.
// Defines: a GroupLaw (group/contract.inc), with Projective as both ForDoubling and ForAdding;
//   InEveryLane.

struct Coordinates {
  Fp x, y;
};

inline Coordinates InEveryLane(const Point& p) {
  return {Enter<Fp>(Splat(p.x)), Enter<Fp>(Splat(p.y))};
}

struct Affine {
  Fp x, lambda;
};

// (x/z, lambda/z). z = 0 is infinity.
struct Projective {
  Fp x, lambda, z;
};

// The names under which shared code knows that form.
using ForDoubling = Projective;
using ForAdding = Projective;

PATHSEAL_INLINE Affine FromCoordinates(const Coordinates& p, const Fp& inverse_x) {
  return {p.x, p.x + p.y * inverse_x};
}
inline Affine FromCoordinates(const Coordinates& p) { return FromCoordinates(p, Invert(p.x)); }
inline Coordinates ToCoordinates(const Affine& p) { return {p.x, p.x * (p.x + p.lambda)}; }

PATHSEAL_INLINE Mask IsInfinity(const Projective& p) { return IsZero(p.z); }
PATHSEAL_INLINE Mask HasAbscissa(const Projective& p, const Fp& x) { return IsZero(x * p.z + p.x); }
PATHSEAL_INLINE Projective Opposite(const Projective& p) { return {p.x, p.lambda + p.z, p.z}; }

// A table's entry and the sign to give it.
struct Addend {
  Affine point;
  Mask negative;

  PATHSEAL_INLINE Fp lambda() const { return point.lambda + (negative & One<Fp>()); }
};

PATHSEAL_INLINE Projective ToAdding(const Addend& a) { return {a.point.x, a.lambda(), One<Fp>()}; }
PATHSEAL_INLINE Projective ToAdding(const Projective& p) { return p; }
PATHSEAL_INLINE Projective ToDoubling(const Addend& a) { return ToAdding(a); }

PATHSEAL_INLINE Affine Select(Mask m, const Affine& a, const Affine& b) {
  return {Select(m, a.x, b.x), Select(m, a.lambda, b.lambda)};
}
PATHSEAL_INLINE Projective Select(Mask m, const Projective& a, const Projective& b) {
  return {Select(m, a.x, b.x), Select(m, a.lambda, b.lambda), Select(m, a.z, b.z)};
}

inline Projective Permute(const Projective& p, Word index) {
  return {Permute(p.x, index), Permute(p.lambda, index), Permute(p.z, index)};
}

// p = 2^times * p, at 4M + 4S each, and 1M more unless a is 0 or 1. In affine terms,
//
//   x' = lambda^2 + lambda + a
//   lambda' = x^2/x' + x' + lambda + 1
//
// and t is x' * z^2. There is no exception: the order is odd, so x' is never 0.
[[gnu::noinline]] void Double(Projective& p, size_t times) {
  for (size_t i = 0; i < times; ++i) {
    const Fp lz = p.lambda * p.z, zz = Square(p.z), xz = p.x * p.z;
    const Fp t = Square(p.lambda) + lz + Times<Parameters::kA>(zz);
    p.x = Square(t);
    p.z = t * zz;
    p.lambda = MulAddSquare(t, lz, xz) + p.x + p.z;
  }
}

// In affine terms, with rise = lambda_p + lambda_q and run = x_p + x_q, the sum of p and q has
//
//   x = x_p * x_q * rise / run^2
//   lambda = (x_q * rise + run^2)^2 / (rise * run^2) + lambda_p + 1
//
// So its z is a product of rise, run^2 and the operands' z. The run is 0 for equal or opposite
// points. The rise is 0 only for equal ones: points with one lambda have doubles with one x, so in
// a group of odd order they are equal or opposite, and opposites differ in lambda. Hence z = 0 in
// exactly the cases that GroupLaw calls exceptional.

// What both projective additions share. Over the common denominator, the operands' abscissas are
// `px` and `qx`, and their lambdas differ by `rise`. `scale` multiplies by q's z, which is free for
// an affine q. Cost: 6M + 2S, and that of `scale`.
PATHSEAL_INLINE Projective FollowChord(const Projective& p, const Fp& px, const Fp& qx,
                                       const Fp& rise, auto scale) {
  const Fp run2 = Square(px + qx), rise_qx = rise * qx;
  const Fp factor = scale(rise * run2);
  return {rise * px * rise_qx, MulAddSquare(factor, p.lambda + p.z, rise_qx + run2), factor * p.z};
}

// Cost: 8M + 2S. `sum` may be p.
[[gnu::noinline]] void Add(const Projective& p, const Addend& q, Projective& sum) {
  sum = FollowChord(p, p.x, q.point.x * p.z, p.lambda + q.lambda() * p.z, std::identity());
}

// Cost: 11M + 2S.
[[gnu::noinline]] Projective Add(const Projective& p, const Projective& q) {
  return FollowChord(p, p.x * q.z, q.x * p.z, MulAdd(p.lambda, q.z, q.lambda, p.z),
                     [&](const Fp& factor) { return factor * q.z; });
}

// Whether Add's finite operands were equal. The sum's x is rise^2 * px * qx, and of the two
// exceptions only this one has a rise of 0.
inline Mask WasDoubling(const Projective& sum) { return IsZero(sum.z) & IsZero(sum.x); }

// Affine sums come in two steps, so that many can share one inversion. These are the values to
// invert: rise * run^2 for a sum, and the double's x for a doubling.
[[gnu::noinline]] Fp ChordRun(const Affine& p, const Affine& q) {
  return (p.lambda + q.lambda) * Square(p.x + q.x);
}
inline Fp TangentRun(const Affine& p) {
  return Square(p.lambda) + p.lambda + Fp::FromWords(Splat(Parameters::kA));
}

// `inverse_run` is 1/ChordRun(p, q). Cost: 5M + 2S.
[[gnu::noinline]] Affine AddAffine(const Affine& p, const Affine& q, const Fp& inverse_run) {
  const Fp rise = p.lambda + q.lambda, rise_qx = rise * q.x;
  return {rise * p.x * rise_qx * inverse_run,
          Square(rise_qx + Square(p.x + q.x)) * inverse_run + p.lambda + One<Fp>()};
}

// `inverse_run` is 1/TangentRun(p). Cost: 1M + 2S.
[[gnu::noinline]] Affine DoubleAffine(const Affine& p, const Fp& inverse_run) {
  const Fp x = TangentRun(p);
  return {x, Square(p.x) * inverse_run + x + p.lambda + One<Fp>()};
}

// No point may be infinity. Public points may pass InvertVartime.
inline SecretVector<Affine> ToAffine(std::span<const Projective> points,
                                     Fp (*invert)(const Fp&) = Invert) {
  SecretVector<Fp> inverses(points.size()), scratch(points.size());
  for (size_t i = 0; i < points.size(); ++i) inverses[i] = points[i].z;
  InvertAll<Fp>(inverses, scratch, invert);
  SecretVector<Affine> out(points.size());
  for (size_t i = 0; i < points.size(); ++i)
    out[i] = {points[i].x * inverses[i], points[i].lambda * inverses[i]};
  return out;
}
