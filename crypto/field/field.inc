// What is built the same way on every field. Constant-time, and every operand may be secret. A
// binary field has its own One, Enter, Leave and Invert, in binary/element.inc.
//
// Needs: Field<m> (saturated.inc or unsaturated.inc) and words.inc.
// Defines: the concepts of contract.inc; Fn, the field of scalars; One, Enter, Leave,
//   InMontgomeryForm, Twice, Thrice, NegateIf, IsZero, Invert and InvertAll.

#include "crypto/field/contract.inc"

using Fn = Field<Parameters::kN>;  // Scalars.
static_assert(MontgomeryField<Fn>);

template <class F>
PATHSEAL_INLINE F One() {
  return F::FromWords(Splat(F::Constants::kR));
}

// From a plain integer below the modulus into Montgomery form: x * R^2 / R = x*R.
template <class F>
F Enter(const Words& plain) {
  return F::FromWords(plain) * F::FromWords(Splat(F::Constants::kRSquared));
}

template <class F>
consteval Integer InMontgomeryForm(const Integer& plain) {
  return DivideShifted(plain, F::Constants::kRadixBits, F::kModulus).remainder;
}

// From Montgomery form back to a plain integer below the modulus: x*R * 1 / R = x.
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

// Inverts every lane for the price of one inversion. After the loop, `all` is the product of all
// lanes, and `others` that of all but a lane's own, so 1/a = others/all. No lane may be zero: that
// would make every lane's result zero.
template <class F>
F Invert(const F& a) {
  F all = a, others = One<F>();
  for (uint64_t distance = 1; distance < kLanes; distance *= 2) {
    const F partner = Permute(all, kLaneNumbers ^ distance);
    others = others * partner;
    all = all * partner;
  }
  // Inverting the representation x*R gives 1/(x*R), but 1/x is represented by R/x. Enter and the
  // product with kRSquared each supply one factor of R.
  const Integer inverse = InvertModulo(LaneOf(ToWords(all), 0), F::kModulus);
  return Enter<F>(Splat(inverse)) * F::FromWords(Splat(F::Constants::kRSquared)) * others;
}

// Inverts all the values in place, by Montgomery's trick: invert their product, and peel the
// factors off again, for three multiplications each. Needs at least one value, and none zero.
// `scratch` is at least as long as `values`, and is left holding products as secret as they are.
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
