// What a field must offer. An element holds one value in each lane, and F{} is zero.
//
// Every operation is constant-time, and every operand may be secret. A result may have another
// type than F, which records other bounds. It is an operand like any other, and converting it to F
// restores F's bounds. An expression whose bounds cannot be met does not compile.
//
// Needs: Word, Words and Mask (words.inc).
// Defines: the concepts FieldElement, MontgomeryField, PrimeField and BinaryField.

// Common to all fields. Equal elements may differ in their limbs, so compare them by ToWords.
template <class F>
concept FieldElement = std::is_trivially_copyable_v<F> && requires(F a, Words words, Mask mask) {
  // Takes the words as the element's representation, unconverted and unchecked.
  { F::FromWords(words) } -> std::convertible_to<F>;
  // The one fully reduced representation: below the modulus, or of a degree below the field's.
  { ToWords(a) } -> std::same_as<Words>;

  { a + a } -> std::convertible_to<F>;
  { a * a } -> std::convertible_to<F>;

  // The first element in each lane where the mask is set, and otherwise the second.
  { Select(mask, a, a) } -> std::convertible_to<F>;
  // Moves values between lanes, as for a Word. The index may be secret too.
  { Permute(a, Word{}) } -> std::same_as<F>;
};

// Integers modulo an odd prime m, of which x is represented by x*R mod m. R is a power of two that
// depends on the back end, so representations do not pass between back ends. FromWords needs words
// below m. The product of representations a and b is a*b/R mod m. Scalars need no more than this.
template <class F>
concept MontgomeryField = FieldElement<F> && requires {
  { F::kModulus } -> std::convertible_to<Integer>;
  { F::Constants::kRadixBits } -> std::convertible_to<size_t>;  // R = 2^kRadixBits.
  { F::Constants::kR } -> std::convertible_to<Integer>;         // R mod m, which represents 1.
  { F::Constants::kRSquared } -> std::convertible_to<Integer>;  // R^2 mod m.
};

// The coordinates of a prime curve.
template <class F>
concept PrimeField = MontgomeryField<F> && requires(F a) {
  { -a } -> std::convertible_to<F>;
  { a - a } -> std::convertible_to<F>;
  { Square(a) } -> std::convertible_to<F>;
  // a*b - c*d and a*b - c^2, with one reduction where that is faster.
  { MulSub(a, a, a, a) } -> std::convertible_to<F>;
  { MulSubSquare(a, a, a) } -> std::convertible_to<F>;

  // The same value with its limbs carried. Only speed depends on it.
  { Carry(a) } -> std::convertible_to<F>;
  // Holds the sum of two elements without reducing it, where the representation has room.
  requires std::convertible_to<F, typename F::Wide> && std::convertible_to<typename F::Wide, F>;
};

// The coordinates of a binary curve: polynomials in z modulo 2, and modulo the field's polynomial.
// Bit i of the words is the coefficient of z^i. Any words are an element, so there are no bounds to
// keep. Subtraction is addition, and there is no Montgomery form.
template <class F>
concept BinaryField = FieldElement<F> && requires(F a, Mask mask) {
  { Square(a) } -> std::same_as<F>;
  // a^(2^times). The count is public.
  { SquaredTimes(a, size_t{}) } -> std::same_as<F>;
  // a*b + c*d and a*b + c^2, each with one reduction.
  { MulAdd(a, a, a, a) } -> std::same_as<F>;
  { MulAddSquare(a, a, a) } -> std::same_as<F>;
  // The product with a constant, whose size decides the method.
  { Times<Parameters::kA>(a) } -> std::same_as<F>;
  // a in each lane where the mask is set, and otherwise 0.
  { mask & a } -> std::same_as<F>;
  // 1/a in each lane, or 0 where a is 0. Zero in one lane does not affect the others.
  { Invert(a) } -> std::same_as<F>;
};
