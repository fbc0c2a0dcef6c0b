// The binary field of a curve's coordinates. Every operand may be secret: all of it is
// constant-time, unless InvertWith is given a Squarer that is not.
//
// Needs: polynomials.inc, and what field.inc needs.
// Defines: Fp, a BinaryField (field/contract.inc); Reduced and InvertWith; the names of field.inc,
//   with One, Enter and Leave for Fp.

struct Fp {
  PATHSEAL_INLINE static Fp FromWords(const Words& words) {
    Fp out;
    PATHSEAL_UNROLL for (size_t i = 0; i < kWords; ++i) out.limbs[i] = ToLimb(words[i]);
    return out;
  }

  Limbs limbs;
};

PATHSEAL_INLINE Words ToWords(const Fp& a) { return Canonical(a.limbs); }

template <auto kProduct>
[[gnu::noinline]] Fp ReducedOutOfLine(const auto&... operands) {
  return {Reduce(kProduct(operands.limbs...))};
}

// Inlining is faster, but costs build time by the square of a field's size.
template <auto kProduct>
PATHSEAL_INLINE Fp Reduced(const auto&... operands) {
  if constexpr (kWords <= kMostWordsInlined)
    return {Reduce(kProduct(operands.limbs...))};
  else
    return ReducedOutOfLine<kProduct>(operands...);
}

PATHSEAL_INLINE Unreduced TwoProducts(const Limbs& a, const Limbs& b, const Limbs& c,
                                      const Limbs& d) {
  return Plus(Karatsuba(a, b), Karatsuba(c, d));
}

PATHSEAL_INLINE Unreduced ProductAndSquare(const Limbs& a, const Limbs& b, const Limbs& c) {
  return Plus(Karatsuba(a, b), Spread(c));
}

PATHSEAL_INLINE Fp operator+(const Fp& a, const Fp& b) { return {Plus(a.limbs, b.limbs)}; }
PATHSEAL_INLINE Fp operator*(const Fp& a, const Fp& b) { return Reduced<Karatsuba<kWords>>(a, b); }
PATHSEAL_INLINE Fp Square(const Fp& a) { return Reduced<Spread>(a); }

// a*b + c*d, and a*b + c^2, each for one reduction.
PATHSEAL_INLINE Fp MulAdd(const Fp& a, const Fp& b, const Fp& c, const Fp& d) {
  return Reduced<TwoProducts>(a, b, c, d);
}
PATHSEAL_INLINE Fp MulAddSquare(const Fp& a, const Fp& b, const Fp& c) {
  return Reduced<ProductAndSquare>(a, b, c);
}

// Free for 0 and 1, and cheap for a constant of one limb.
template <const Integer& kConstant>
PATHSEAL_INLINE Fp Times(const Fp& a) {
  constexpr size_t kBits = BitLengthVartime(kConstant);
  if constexpr (kBits <= 1) return kBits == 0 ? Fp{} : a;
  if constexpr (kBits <= 64) return {Reduce(TimesLimb(a.limbs, ToLimb(Splat(kConstant[0]))))};
  return a * Fp::FromWords(Splat(kConstant));
}

// a where the mask is set, and otherwise 0.
PATHSEAL_INLINE Fp operator&(Mask mask, Fp a) {
  PATHSEAL_UNROLL for (Limb& limb : a.limbs) limb &= ToLimb(mask.bits);
  return a;
}

PATHSEAL_INLINE Fp Select(Mask mask, const Fp& a, const Fp& b) { return b + (mask & (a + b)); }

PATHSEAL_INLINE Fp Permute(Fp a, Word index) {
  PATHSEAL_UNROLL for (Limb& limb : a.limbs) limb = ToLimb(Permute(ToWord(limb), index));
  return a;
}

[[gnu::noinline]] Fp SquaredTimes(Fp a, size_t times) {
  for (size_t i = 0; i < times; ++i) a = Square(a);
  return a;
}

// Itoh and Tsujii: a^(2^kOnes - 1), whose exponent is a run of kOnes ones. Squaring the power for a
// run of k ones k times, and multiplying by that power, gives a run of 2k. Squarer::Apply<k>(x)
// must be x^(2^k).
template <size_t kOnes, class Squarer>
[[gnu::noinline]] Fp PowerOfOnes(const Fp& a) {
  if constexpr (kOnes == 1) {
    return a;
  } else {
    const auto times = ReducedOutOfLine<Karatsuba<kWords>, Fp, Fp>;
    const Fp half = PowerOfOnes<kOnes / 2, Squarer>(a);
    const Fp even = times(Squarer::template Apply<kOnes / 2>(half), half);
    return kOnes % 2 == 0 ? even : times(SquaredTimes(even, 1), a);
  }
}

// a^(2^kFieldBits - 2), which by Fermat's theorem is 1/a, or 0 for 0.
template <class Squarer>
Fp InvertWith(const Fp& a) {
  return SquaredTimes(PowerOfOnes<kFieldBits - 1, Squarer>(a), 1);
}

// The Squarer for secrets, which uses no table.
struct OneByOne {
  template <size_t kTimes>
  static Fp Apply(const Fp& a) {
    return SquaredTimes(a, kTimes);
  }
};

inline Fp Invert(const Fp& a) { return InvertWith<OneByOne>(a); }

#include "crypto/field/field.inc"

// There is no Montgomery form here.
template <>
PATHSEAL_INLINE Fp Enter<Fp>(const Words& plain) {
  return Fp::FromWords(plain);
}

template <>
PATHSEAL_INLINE Words Leave<Fp>(const Fp& a) {
  return ToWords(a);
}

template <>
PATHSEAL_INLINE Fp One<Fp>() {
  return Fp::FromWords(Splat(Integer{1}));
}
