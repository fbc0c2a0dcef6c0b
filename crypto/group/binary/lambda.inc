// The group law of y^2 + xy = x^3 + ax^2 + b over a binary field, in each lane. Points keep
// lambda = x + y/x in place of y (Oliveira, López, Aranha and Rodríguez-Henríquez): sums are
// cheaper than in the papers' López-Dahab form, and it is the form that halving needs. No point of
// odd order has x = 0. The formulas are constant-time. Costs count multiplications (M) and
// squarings (S).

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

// p = 2^times * p, at 4M + 4S each, and 1M more unless a is 0 or 1. No exceptions: the order is
// odd.
[[gnu::noinline]] void Double(Projective& p, size_t times) {
  for (size_t i = 0; i < times; ++i) {
    const Fp lz = p.lambda * p.z, zz = Square(p.z), xz = p.x * p.z;
    const Fp t = Square(p.lambda) + lz + Times<Parameters::kA>(zz);
    p.x = Square(t);
    p.z = t * zz;
    p.lambda = MulAddSquare(t, lz, xz) + p.x + p.z;
  }
}

// The additions below are wrong if the operands are equal, opposite or infinite. They then give
// z = 0, and so does every later sum that includes the result.

// What both additions share. Over a common denominator, the operands' abscissas are `px` and `qx`,
// and their lambdas differ by `rise`. `scale` multiplies by q's denominator. Cost: 6M + 2S.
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

// Whether that sum's operands were equal: only then is the rise zero too.
inline Mask WasDoubling(const Projective& sum) { return IsZero(sum.z) & IsZero(sum.x); }

// Affine sums come in two halves, so that many can share the inversion of their denominators.
[[gnu::noinline]] Fp ChordRun(const Affine& p, const Affine& q) {
  return (p.lambda + q.lambda) * Square(p.x + q.x);
}
inline Fp TangentRun(const Affine& p) {
  return Square(p.lambda) + p.lambda + Fp::FromWords(Splat(Parameters::kA));
}

// Cost: 5M + 2S.
[[gnu::noinline]] Affine AddAffine(const Affine& p, const Affine& q, const Fp& inverse_run) {
  const Fp rise = p.lambda + q.lambda, rise_qx = rise * q.x;
  return {rise * p.x * rise_qx * inverse_run,
          Square(rise_qx + Square(p.x + q.x)) * inverse_run + p.lambda + One<Fp>()};
}

// The run is the double's abscissa. Cost: 1M + 2S.
[[gnu::noinline]] Affine DoubleAffine(const Affine& p, const Fp& inverse_run) {
  const Fp x = TangentRun(p);
  return {x, Square(p.x) * inverse_run + x + p.lambda + One<Fp>()};
}

// No point may be infinity.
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
