// What is built the same way on every field. Constant-time, and every operand may be secret. A
// binary field has its own One, Enter, Leave and Invert, in binary/element.inc.
//
// Needs: Field<m> (saturated.inc or unsaturated.inc) and words.inc.
// Defines: the concepts of contract.inc; Fn, the field of scalars; One, Enter, Leave,
//   InMontgomeryForm, Multiply, Twice, Thrice, NegateIf, IsZero and Invert; InvertAll, and its
//   halves MultiplyUp and PeelInverses.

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

// out = a*b, where `out` may be an operand. A field with large elements has its own, to spare a
// copy.
template <class A, class B, class Out>
PATHSEAL_INLINE void Multiply(const A& a, const B& b, Out& out) {
  out = a * b;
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
template <class F, auto invert_modulo = InvertModulo>
F Invert(const F& a) {
  F all = a, others = One<F>();
  for (uint64_t distance = 1; distance < kLanes; distance *= 2) {
    const F partner = Permute(all, kLaneNumbers ^ distance);
    others = others * partner;
    all = all * partner;
  }
  // Inverting the representation x*R gives 1/(x*R), but 1/x is represented by R/x. Enter and the
  // product with kRSquared each supply one factor of R.
  const Integer inverse = invert_modulo(LaneOf(ToWords(all), 0), F::kModulus);
  return Enter<F>(Splat(inverse)) * F::FromWords(Splat(F::Constants::kRSquared)) * others;
}

// Montgomery's trick inverts many values for one inversion and three multiplications each: invert
// their product, and peel the factors off again. It needs at least one value, and none zero.
//
// The first half. products[i] becomes the product of value_at(0) to value_at(i).
template <class F>
PATHSEAL_INLINE void MultiplyUp(auto value_at, std::span<F> products) {
  products[0] = value_at(0);
  for (size_t i = 1; i < products.size(); ++i) Multiply(products[i - 1], value_at(i), products[i]);
}

// The second half, given the inverse of the last product. From the last value to the first, it
// calls use(i, 1/value_at(i)), and then asks for that value no more.
template <class F>
PATHSEAL_INLINE void PeelInverses(auto value_at, std::span<const F> products, F inverse, auto use) {
  for (size_t i = products.size() - 1; i > 0; --i) {
    F own;
    Multiply(inverse, products[i - 1], own);
    Multiply(inverse, value_at(i), inverse);
    use(i, own);
  }
  use(0, inverse);
}

// Inverts the values in place. `scratch` is at least as long, and is left holding products as
// secret as they are.
template <class F>
void InvertAll(std::span<F> values, std::span<F> scratch, F (*invert)(const F&) = Invert) {
  const auto value_at = [&](size_t i) -> const F& { return values[i]; };
  const std::span<F> products = scratch.first(values.size());
  MultiplyUp(value_at, products);
  PeelInverses<F>(value_at, products, invert(products.back()),
                  [&](size_t i, const F& inverse) { values[i] = inverse; });
}

template <class F>
void InvertAll(std::span<F> values) {
  SecretVector<F> scratch(values.size());
  InvertAll<F>(values, scratch);
}
