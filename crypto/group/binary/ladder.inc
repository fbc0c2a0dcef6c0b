// Multiplication of any point P by secret scalars in [1, n-1]: López and Dahab's Montgomery ladder,
// as Bluhm and Gueron improved it.
//
// It keeps j*P and (j + 1)*P, where j is the scalar's bits so far. Each bit doubles one of them,
// and replaces the other by their sum. Their difference is always P, so their abscissas suffice.
// The number of steps depends on n alone, and the bit only decides a swap by masks.
//
// Needs: lambda.inc and split.inc.
// Defines: Ladder; Rung and Recover.

// An abscissa x/z.
struct Rung {
  Fp x, z;
};

// (first, second) = (a, b), or (b, a) where the mask is set. Swapping while storing saves each step
// a copy.
PATHSEAL_INLINE void StoreSwapped(Mask mask, const Rung& a, const Rung& b, Rung& first,
                                  Rung& second) {
  const Rung change = {mask & (a.x + b.x), mask & (a.z + b.z)};
  first = {a.x + change.x, a.z + change.z};
  second = {b.x + change.x, b.z + change.z};
}

inline const Fp& RootOfB() {
  static const Fp root = SquaredTimes(Fp::FromWords(Splat(Parameters::kB)), kFieldBits - 1);
  return root;
}

// 2p = (x^4 + b*z^4, x^2 * z^2). Cost: 2M + 3S; 1M + 3S on a Koblitz curve, where b = 1; 1M + 4S
// and a short product for a b of one limb.
PATHSEAL_INLINE Rung Doubled(const Rung& p, const Fp& root_of_b) {
  constexpr size_t kBits = BitLengthVartime(Parameters::kB);
  const Fp xx = Square(p.x), zz = Square(p.z);
  if constexpr (kBits == 1) return {Square(xx + zz), xx * zz};
  if constexpr (kBits <= 64) return {Square(xx) + Times<Parameters::kB>(Square(zz)), xx * zz};
  return {Square(xx + root_of_b * zz), xx * zz};
}

// p + q, where p - q has the abscissa x. Cost: 4M + 1S, with four reductions.
PATHSEAL_INLINE Rung Added(const Rung& p, const Rung& q, const Fp& x) {
  const Fp one = p.x * q.z, other = q.x * p.z;
  const Fp z = Square(one + other);
  return {MulAdd(x, z, one, other), z};
}

// The whole point k*P, from P and the abscissas of |k|*P and (|k| + 1)*P. Neither may be infinity.
// `negative` is k's sign.
inline Projective Recover(const Coordinates& p, const Rung& low, const Rung& high, Mask negative) {
  const Fp u = low.x + p.x * low.z, x_high_z = p.x * high.z, w = x_high_z * low.z;
  const Fp inner = MulAdd(u, high.x + x_high_z, Square(p.x) + p.y, low.z * high.z);
  const Fp x = Square(low.x) * x_high_z;
  const Projective product = {x, x + MulAdd(u, inner, p.y, w * low.z), w * low.x};
  return Select(negative, Opposite(product), product);
}

// k*P. It starts from infinity and P, which both formulas allow, so leading zeros take full steps.
// Folding k keeps |k| + 1 below n, as Recover needs. The rung to double is always in `low`: each
// step undoes its own swap and makes the next one's at once.
[[gnu::noinline]] Projective Ladder(const Coordinates& p, const Words& scalar) {
  const Part k = Folded(scalar);
  const Fp root_of_b = RootOfB();
  Mask swapped = IsOdd(BitsAt(k.magnitude, kOrderBits - 2, 1));
  Rung low, high;
  StoreSwapped(swapped, {One<Fp>(), {}}, {p.x, One<Fp>()}, low, high);
  for (size_t bit = kOrderBits - 1; bit-- > 0;) {
    const Mask next = bit > 0 ? IsOdd(BitsAt(k.magnitude, bit - 1, 1)) : Mask{};
    const Rung sum = Added(low, high, p.x), twice = Doubled(low, root_of_b);
    StoreSwapped(next ^ std::exchange(swapped, next), twice, sum, low, high);
  }
  return Recover(p, low, high, k.negative);
}
