// Products of polynomials in z modulo 2, and their reduction by the field's polynomial f, which is
// z^kFieldBits plus the lower terms in Parameters::kTerms. Addition is exclusive or. All of it is
// constant-time, and every operand may be secret.
//
// Needs: words.inc, and a CarrylessLimb (portable.inc, pclmul.inc, vpclmul.inc or emulated.inc).
// Defines: the concept CarrylessLimb; Polynomial, Limbs and Unreduced; Plus, Karatsuba, Spread,
//   TimesLimb, Reduce and Canonical.

// A Limb holds 64 coefficients in each lane. Every operation is constant-time, and takes any bits.
// It comes with two constants:
//
//   kReducesByMultiplying  Whether that beats shifts, where f's lower terms fit one limb.
//   kMostWordsInlined      Products of elements are inlined up to this many limbs.
template <class L>
concept CarrylessLimb = requires(L a, Word word) {
  { ToLimb(word) } -> std::same_as<L>;
  { ToWord(a) } -> std::same_as<Word>;
  { (a ^ a) | (a & a) << 1 >> 1 } -> std::same_as<L>;
  // The whole product: its low limb, and then its high one.
  { MultiplyLimbs(a, a) } -> std::same_as<std::array<L, 2>>;
  { SquareLimb(a) } -> std::same_as<std::array<L, 2>>;
};
static_assert(CarrylessLimb<Limb>);

template <size_t N>
using Polynomial = std::array<Limb, N>;

// sum += a * z^(64 * at). Limbs that would not fit must be zero, or cancel.
template <size_t N, size_t M>
PATHSEAL_INLINE void AddAt(Polynomial<N>& sum, size_t at, const Polynomial<M>& a) {
  PATHSEAL_UNROLL for (size_t i = 0; i < M; ++i) {
    if (at + i < N) sum[at + i] ^= a[i];
  }
}

template <size_t N, size_t M>
PATHSEAL_INLINE Polynomial<N> Plus(Polynomial<N> a, const Polynomial<M>& b) {
  AddAt(a, 0, b);
  return a;
}

template <size_t kCount, size_t N>
PATHSEAL_INLINE Polynomial<kCount> Block(const Polynomial<N>& a, size_t first) {
  Polynomial<kCount> block;
  PATHSEAL_UNROLL for (size_t i = 0; i < kCount; ++i) block[i] = a[first + i];
  return block;
}

// a*b. Each cross term a0*b1 + a1*b0 is (a0 + a1)*(b0 + b1) + a0*b0 + a1*b1, which takes one new
// product and not two. So three parts take six products, and two parts take three. It splits in
// three where N allows.
template <size_t N, auto kMultiply = MultiplyLimbs>
PATHSEAL_INLINE Polynomial<2 * N> Karatsuba(const Polynomial<N>& a, const Polynomial<N>& b) {
  Polynomial<2 * N> out{};
  if constexpr (N == 1) {
    out = kMultiply(a[0], b[0]);
  } else if constexpr (N % 3 == 0) {
    constexpr size_t kPart = N / 3;
    PATHSEAL_UNROLL for (size_t i = 0; i < N; i += kPart) {
      const auto own = Karatsuba<kPart, kMultiply>(Block<kPart>(a, i), Block<kPart>(b, i));
      PATHSEAL_UNROLL for (size_t j = 0; j < N; j += kPart) AddAt(out, i + j, own);
      const size_t next = (i + kPart) % N;
      AddAt(out, i + next,
            Karatsuba<kPart, kMultiply>(Plus(Block<kPart>(a, i), Block<kPart>(a, next)),
                                        Plus(Block<kPart>(b, i), Block<kPart>(b, next))));
    }
  } else {
    constexpr size_t kLow = (N + 1) / 2, kHigh = N / 2;
    const auto low = Karatsuba<kLow, kMultiply>(Block<kLow>(a, 0), Block<kLow>(b, 0));
    const auto high = Karatsuba<kHigh, kMultiply>(Block<kHigh>(a, kLow), Block<kHigh>(b, kLow));
    const auto mixed = Karatsuba<kLow, kMultiply>(Plus(Block<kLow>(a, 0), Block<kHigh>(a, kLow)),
                                                  Plus(Block<kLow>(b, 0), Block<kHigh>(b, kLow)));
    AddAt(out, 0, low);
    AddAt(out, kLow, Plus(Plus(mixed, low), high));
    AddAt(out, 2 * kLow, high);
  }
  return out;
}

using Limbs = Polynomial<kWords>;
using Unreduced = Polynomial<2 * kWords>;

// a^2. Modulo 2 the cross terms cancel, so each limb is squared alone.
PATHSEAL_INLINE Unreduced Spread(const Limbs& a) {
  Unreduced out{};
  PATHSEAL_UNROLL for (size_t i = 0; i < kWords; ++i) AddAt(out, 2 * i, SquareLimb(a[i]));
  return out;
}

PATHSEAL_INLINE Unreduced TimesLimb(const Limbs& a, Limb b) {
  Unreduced out{};
  PATHSEAL_UNROLL for (size_t i = 0; i < kWords; ++i) AddAt(out, i, MultiplyLimbs(a[i], b));
  return out;
}

// An element may use all the bits of its limbs, kSlack more than the field's degree. So reduction
// removes whole limbs, and need not realign them: modulo f, the first power above the limbs, z^(64
// * kWords), equals f's lower terms times z^kSlack.
constexpr size_t kSlack = 64 * kWords - kFieldBits;
static_assert(kSlack + Parameters::kTerms.back() < 64 * (kWords - 1));

// Replaces the high limbs, from the top down, by one shifted copy for each lower term of f. A limb
// may land on other high limbs. By the assertion above it moves down by more than one limb, so
// those have all their parts before their own turn.
PATHSEAL_INLINE Limbs ReduceByShifts(Unreduced t) {
  PATHSEAL_UNROLL for (size_t i = 2 * kWords; i-- > kWords - 1;) {
    const Limb upper = i + 1 < 2 * kWords ? t[i + 1] : Limb{}, lower = i >= kWords ? t[i] : Limb{};
    PATHSEAL_UNROLL for (const size_t term : Parameters::kTerms) {
      const size_t words = (term + kSlack) / 64, bits = (term + kSlack) % 64;
      t[i + 1 - kWords + words] ^= bits == 0 ? upper : upper << bits | lower >> (64 - bits);
    }
  }
  return Block<kWords>(t, 0);
}

// The same with one product for each high limb, where the lower terms times z^kSlack fit a limb.
PATHSEAL_INLINE Limbs ReduceByMultiplying(Unreduced t) {
  uint64_t terms = 0;
  PATHSEAL_UNROLL for (const size_t term : Parameters::kTerms) terms |= uint64_t{1}
                                                                        << (term + kSlack) % 64;
  PATHSEAL_UNROLL for (size_t i = 2 * kWords; i-- > kWords;)
      AddAt(t, i - kWords, MultiplyLimbs(t[i], ToLimb(Splat(terms))));
  return Block<kWords>(t, 0);
}

PATHSEAL_INLINE Limbs Reduce(const Unreduced& t) {
  if constexpr (kReducesByMultiplying && kSlack + Parameters::kTerms.back() < 64) {
    return ReduceByMultiplying(t);
  } else {
    return ReduceByShifts(t);
  }
}

// Reduces the kSlack excess bits too, which leaves the one remainder of a degree below f's.
PATHSEAL_INLINE Words Canonical(const Limbs& limbs) {
  Words a;
  PATHSEAL_UNROLL for (size_t i = 0; i < kWords; ++i) a[i] = ToWord(limbs[i]);
  const Word excess = a.back() >> (64 - kSlack);
  a.back() ^= excess << (64 - kSlack);
  PATHSEAL_UNROLL for (const size_t term : Parameters::kTerms) {
    a[term / 64] ^= excess << term % 64;
    if (term % 64 + kSlack > 64) a[term / 64 + 1] ^= excess >> (64 - term % 64);
  }
  return a;
}
