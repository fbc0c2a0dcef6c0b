// What is built the same way on every field. Constant-time. A curve's family defines Fp, its
// coordinates.

#include "crypto/field/contract.inc"

using Fn = Field<Parameters::kN>;  // Scalars.
static_assert(MontgomeryField<Fn>);

template <class F>
PATHSEAL_INLINE F One() {
  return F::FromWords(Splat(F::Constants::kR));
}

// From a plain integer below the modulus into Montgomery form, and back.
template <class F>
F Enter(const Words& plain) {
  return F::FromWords(plain) * F::FromWords(Splat(F::Constants::kRSquared));
}

template <class F>
consteval Integer InMontgomeryForm(const Integer& plain) {
  return DivideShifted(plain, F::Constants::kRadixBits, F::kModulus).remainder;
}

template <class F>
Words Leave(const F& a) {
  return ToWords(a * F::FromWords(Splat(Integer{1})));
}

PATHSEAL_INLINE auto Twice(const auto& a) { return a + a; }
PATHSEAL_INLINE auto Thrice(const auto& a) { return a + a + a; }
PATHSEAL_INLINE auto NegateIf(Mask mask, const auto& a) { return Select(mask, -a, a); }

template <class F>
Mask IsZero(const F& a) {
  Word any{};
  for (const Word word : ToWords(a)) any |= word;
  return Equal(any, Word{});
}

// Inverts every lane with one word-sized inversion. No lane may be zero.
template <class F>
F Invert(const F& a) {
  F all = a, others = One<F>();
  for (uint64_t distance = 1; distance < kLanes; distance *= 2) {
    const F partner = Permute(all, kLaneNumbers ^ distance);
    others = others * partner;
    all = all * partner;
  }
  // The inverse of a representation xR is 1/(xR), two factors of R short.
  const Integer inverse = InvertModulo(LaneOf(ToWords(all), 0), F::kModulus);
  return Enter<F>(Splat(inverse)) * F::FromWords(Splat(F::Constants::kRSquared)) * others;
}

// Montgomery's trick: three multiplications each, and one inversion in all. None may be zero.
// `scratch` is as long as `values`, and is left holding products of them.
template <class F>
void InvertAll(std::span<F> values, std::span<F> scratch, F (*invert)(const F&) = Invert) {
  scratch[0] = values[0];
  for (size_t i = 1; i < values.size(); ++i) scratch[i] = scratch[i - 1] * values[i];
  F inverse = invert(scratch[values.size() - 1]);
  for (size_t i = values.size() - 1; i > 0; --i) {
    const F rest = inverse * values[i];
    values[i] = inverse * scratch[i - 1];
    inverse = rest;
  }
  values[0] = inverse;
}

template <class F>
void InvertAll(std::span<F> values) {
  SecretVector<F> scratch(values.size());
  InvertAll<F>(values, scratch);
}
