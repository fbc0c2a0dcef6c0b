// A prime field on limbs that leave room in their lanes, so that carries and reductions can wait.
//
// An element's type holds two bounds: one on its value, and one on its limbs. Each operation works
// out those of its result at compile time. It carries an operand (which shrinks the limbs) or folds
// it (which shrinks the value) only where the bounds require. So formulas are written as in the
// textbook, and the compiler proves that no limb overflows.
//
// All of it is constant-time, and every operand may be secret: only types decide what is done.
//
// Needs: limbs.inc and words.inc.
// Defines: Element, with the operations of a PrimeField (contract.inc), MulAdd and
//   Multiply; Field<m>, the Element that is stored.

// A value's bound counts sixteenths of the modulus m, so kUnit stands for m itself. A limb's bound
// counts multiples of 2^kLimbBits, so 1 means carried.
constexpr size_t kUnit = 16;

template <const Integer& kM>
struct Bounds {
  using Raw = LimbArithmetic<kM>;

  // A factor's value must stay below this, so that its top limb fits the multiplier. It is at most
  // R, except for P-521 on 52-bit limbs, whose reduction does not depend on that.
  static constexpr size_t kRadix = kUnit << std::min<size_t>(Raw::kSpareBits, 12);
  // The bound of a Field. Just under 2m lets one subtraction reduce it fully. With many spare bits
  // it is 32m, so that most formulas never fold.
  static constexpr size_t kStored = Raw::kSpareBits < 12 ? 2 * kUnit - 1 : 32 * kUnit;

  // Bounds the value of a reduced product, or sum of products. `products` is the product of the
  // factors' value bounds, or the sum of those.
  //
  // Reducing t gives (t + q*m)/R with q < R, which is below m + t/R. In sixteenths of m, t/R is at
  // most products / kRadix. Subtracted digits add under m / 2^23 (see kHalfOffset). Counting one
  // more in `products` covers that, as it adds at least m / 2^20.
  static constexpr size_t Reduced(size_t products) {
    if (Raw::kWraps) return kUnit + 1;
    return kUnit + (products + Raw::kSubtracts + kRadix - 1) / kRadix;
  }

  // Whether no column overflows 64 bits. `products` is the product of the factors' limb bounds, or
  // the sum of those. A column takes up to kCount partial products, and then the reduction's terms.
  // For P-521 it also takes twice a lower column, hence the 3.
  static constexpr bool ColumnsFit(size_t products) {
    return (Raw::kWraps ? 3 : 1) * products * Raw::kCount + Raw::kReductionTerms <=
           size_t{1} << (64 - kTermBits);
  }

  // Limbs are unsigned, so -a is computed as times*m - a, limb by limb and with no borrow. For
  // that, `digits` spell times*m so that each is at least as large as a's limb can be: each borrows
  // from the one above. CoverOf finds the least such multiple for a's bounds.
  struct Cover {
    size_t times;
    typename Raw::Digits digits;
  };
  static constexpr Cover CoverOf(size_t value, size_t limb) {
    const uint64_t top = Raw::DigitsOf(Multiple(kM, value))[Raw::kTop] / kUnit;
    for (size_t times = value / kUnit;; ++times) {
      auto digits = Raw::DigitsOf(Multiple(kM, times));
      if (digits[Raw::kTop] < top + limb + 1) continue;
      for (size_t i = 0; i < Raw::kTop; ++i) {
        // A digit that has lent `limb` must still cover its own, so it borrows one more.
        const uint64_t loan = limb + (digits[i] >> 63);
        digits[i] += loan << kLimbBits;
        digits[i + 1] -= loan;
      }
      return {times, digits};
    }
  }
};

// The value is at most kValue * m / 16, and limbs below the top one are under kLimb * 2^kLimbBits.
template <const Integer& kM, size_t kValue, size_t kLimb>
struct Element {
  using Raw = LimbArithmetic<kM>;
  using Constants = typename Raw::Constants;
  static constexpr const Integer& kModulus = kM;
  static constexpr size_t kMostValue = kValue;
  // For a loop's variable that would otherwise be folded on each pass.
  using Wide = Element<kM, 2 * kValue, kLimb>;

  Element() = default;
  PATHSEAL_INLINE explicit Element(const typename Raw::Limbs& raw) : limbs(raw) {}
  // A product that is computed out of line is then written in place, and not copied.
  template <class Compute>
  PATHSEAL_INLINE Element(std::in_place_t, Compute compute, const auto&... operands) {
    compute(limbs, operands.limbs...);
  }

  // Converting to a type with tighter bounds, as in an assignment, folds or carries to meet them.
  template <size_t kOtherValue, size_t kOtherLimb>
  // NOLINTNEXTLINE(google-explicit-constructor)
  PATHSEAL_INLINE Element(const Element<kM, kOtherValue, kOtherLimb>& other) {
    if constexpr (kOtherValue > kValue) {
      const auto folded = Fold(other);
      static_assert(decltype(folded)::kMostValue <= kValue);
      limbs = folded.limbs;
    } else {
      limbs = kOtherLimb > kLimb ? Raw::Carry(other.limbs) : other.limbs;
    }
  }

  // Takes `words`, which must be below m, as a Montgomery representation.
  PATHSEAL_INLINE static auto FromWords(const Words& words) {
    return Element<kM, kUnit, 1>(Raw::Unpack(words));
  }

  typename Raw::Limbs limbs;
};

template <const Integer& kM>
using Field = Element<kM, Bounds<kM>::kStored, 1>;

// Never needed for correctness. It saves carrying a value once for each product that it enters.
template <const Integer& kM, size_t kV, size_t kL>
PATHSEAL_INLINE Element<kM, kV, 1> Carry(const Element<kM, kV, kL>& a) {
  return a;
}

// The same element, carried and with a smaller value. If m is just below a power of two, the excess
// bits fold down cheaply. Otherwise it takes a product with R mod m, which represents 1.
template <const Integer& kM, size_t kV, size_t kL>
PATHSEAL_INLINE auto Fold(const Element<kM, kV, kL>& a) {
  using Raw = LimbArithmetic<kM>;
  if constexpr (BitLengthVartime(Raw::kGap) + 16 <= Raw::kBits) {
    // Within these bounds, the multiple of kGap and the excess of uncarried limbs each add under
    // 2^(kBits - 7). The result's bound allows one sixteenth of m for them.
    static_assert(kV <= 256 * kUnit && kL <= 256);
    // Unless the top limb holds 16 bits of m, that excess weighs more, so it is carried first.
    constexpr bool kTopIsWide = Raw::kTop * kLimbBits + 16 <= Raw::kBits;
    return Element<kM, (kUnit << (Raw::kFoldBits - Raw::kBits)) + 1, 1>(
        Raw::Fold(kTopIsWide ? a.limbs : Carry(a).limbs));
  } else {
    return a * Element<kM, kV, kL>::FromWords(Splat(Raw::Constants::kR));
  }
}

template <const Integer& kM, size_t kVa, size_t kLa, size_t kVb, size_t kLb>
PATHSEAL_INLINE auto operator+(const Element<kM, kVa, kLa>& a, const Element<kM, kVb, kLb>& b) {
  Element<kM, kVa + kVb, kLa + kLb> out;
  PATHSEAL_UNROLL for (size_t i = 0; i < out.limbs.size(); ++i) out.limbs[i] =
      a.limbs[i] + b.limbs[i];
  return out;
}

template <const Integer& kM, size_t kV, size_t kL>
PATHSEAL_INLINE auto operator-(const Element<kM, kV, kL>& a) {
  static constexpr auto kCover = Bounds<kM>::CoverOf(kV, kL);
  Element<kM, kCover.times * kUnit, kL + 1> out;
  PATHSEAL_UNROLL for (size_t i = 0; i < out.limbs.size(); ++i) out.limbs[i] =
      kCover.digits[i] - a.limbs[i];
  return out;
}

template <const Integer& kM, size_t kVa, size_t kLa, size_t kVb, size_t kLb>
PATHSEAL_INLINE auto operator-(const Element<kM, kVa, kLa>& a, const Element<kM, kVb, kLb>& b) {
  return a + -b;
}

// Prepares a factor: carries it if a limb could have bits that MultiplyAdd would ignore.
template <const Integer& kM, size_t kV, size_t kL>
PATHSEAL_INLINE decltype(auto) Operand(const Element<kM, kV, kL>& a) {
  static_assert(kV < Bounds<kM>::kRadix, "the top limb would overflow");
  if constexpr (kL > size_t{1} << (kOperandBits - kLimbBits)) {
    return Carry(a);
  } else {
    return a;
  }
}

// The bounds of an operand, and of a product of two.
struct Size {
  size_t value, limb;
  constexpr Size operator*(Size other) const { return {value * other.value, limb * other.limb}; }
  constexpr Size operator+(Size other) const { return {value + other.value, limb + other.limb}; }
};
template <class E>
constexpr Size kSize{};
template <const Integer& kM, size_t kV, size_t kL>
constexpr Size kSize<Element<kM, kV, kL>> = {kV, kL};
template <class E>
constexpr Size kOperandSize = kSize<std::remove_cvref_t<decltype(Operand(E()))>>;

template <class E>
concept Limbed = kSize<E>.limb > 0;

// If the columns could overflow, carries the factor with the larger limbs and tries again.
template <Limbed A, Limbed B>
PATHSEAL_INLINE auto operator*(const A& a, const B& b) {
  using Bound = Bounds<A::kModulus>;
  constexpr Size kProduct = kOperandSize<A> * kOperandSize<B>;
  if constexpr (Bound::ColumnsFit(kProduct.limb)) {
    return Element<A::kModulus, Bound::Reduced(kProduct.value), 1>(std::in_place, A::Raw::Multiply,
                                                                   Operand(a), Operand(b));
  } else if constexpr (kSize<A>.limb > kSize<B>.limb) {
    return Carry(a) * b;
  } else {
    return a * Carry(b);
  }
}

// out = a*b, written in place where the bounds allow that.
template <Limbed A, Limbed B, Limbed Out>
PATHSEAL_INLINE void Multiply(const A& a, const B& b, Out& out) {
  if constexpr (Bounds<A::kModulus>::ColumnsFit((kOperandSize<A> * kOperandSize<B>).limb) &&
                decltype(a * b)::kMostValue <= Out::kMostValue) {
    A::Raw::Multiply(out.limbs, Operand(a).limbs, Operand(b).limbs);
  } else {
    out = a * b;
  }
}

template <Limbed A>
PATHSEAL_INLINE auto Square(const A& a) {
  using Bound = Bounds<A::kModulus>;
  constexpr Size kProduct = kOperandSize<A> * kOperandSize<A>;
  if constexpr (Bound::ColumnsFit(kProduct.limb)) {
    static_assert(kOperandBits == kLimbBits ||
                  2 * kOperandSize<A>.limb <= size_t{1} << (kOperandBits - kLimbBits));
    return Element<A::kModulus, Bound::Reduced(kProduct.value), 1>(std::in_place, A::Raw::Square,
                                                                   Operand(a));
  } else {
    return Square(Carry(a));
  }
}

// a*b + c*d, with one reduction. Factors are carried in turn until the columns fit.
template <Limbed A, Limbed B, Limbed C, Limbed D>
PATHSEAL_INLINE auto MulAdd(const A& a, const B& b, const C& c, const D& d) {
  using Bound = Bounds<A::kModulus>;
  constexpr Size kProducts = kOperandSize<A> * kOperandSize<B> + kOperandSize<C> * kOperandSize<D>;
  if constexpr (Bound::ColumnsFit(kProducts.limb)) {
    return Element<A::kModulus, Bound::Reduced(kProducts.value), 1>(
        std::in_place, A::Raw::MultiplyTwo, Operand(a), Operand(b), Operand(c), Operand(d));
  } else if constexpr (kSize<A>.limb > 1) {
    return MulAdd(b, Carry(a), c, d);
  } else if constexpr (kSize<B>.limb > 1) {
    return MulAdd(a, Carry(b), c, d);
  } else {
    return MulAdd(a, b, Carry(c), Carry(d));
  }
}

// a*b - c*d, and a*b - c^2.
PATHSEAL_INLINE auto MulSub(const auto& a, const auto& b, const auto& c, const auto& d) {
  return MulAdd(a, b, -c, d);
}
template <Limbed C>
PATHSEAL_INLINE auto MulSubSquare(const auto& a, const auto& b, const C& c) {
  // Sharing a reduction means computing c^2 as a general product, with nearly twice the
  // multiplications of a square. P-521's reduction is too cheap to be worth that.
  if constexpr (C::Raw::kWraps) {
    return a * b - Square(c);
  } else {
    return MulSub(a, b, c, c);
  }
}

template <const Integer& kM, size_t kVa, size_t kLa, size_t kVb, size_t kLb>
PATHSEAL_INLINE auto Select(Mask mask, const Element<kM, kVa, kLa>& a,
                            const Element<kM, kVb, kLb>& b) {
  return Element<kM, std::max(kVa, kVb), std::max(kLa, kLb)>(Select(mask, a.limbs, b.limbs));
}

template <Limbed A>
PATHSEAL_INLINE A Permute(A a, Word index) {
  PATHSEAL_UNROLL for (Word& limb : a.limbs) limb = Permute(limb, index);
  return a;
}

// The Montgomery representation, fully reduced. Pack subtracts m at most once, so a value that
// could reach 2m is first shrunk by a product with the representation of 1.
template <Limbed A>
PATHSEAL_INLINE Words ToWords(const A& a) {
  if constexpr (kSize<A>.value < 2 * kUnit) {
    return A::Raw::Pack(Carry(a).limbs);
  } else {
    return ToWords(a * A::FromWords(Splat(A::Constants::kR)));
  }
}
