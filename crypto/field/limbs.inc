// Montgomery arithmetic on limbs of kLimbBits, one number per lane.
// Nothing here checks a bound: unsaturated.inc proves them. All of it is constant-time.

static_assert(LimbLanes<Word>);
static_assert(kLimbBits <= kOperandBits && kTermBits < 64);

constexpr uint64_t kLimbMask = (uint64_t{1} << kLimbBits) - 1;

template <const Integer& kM>
struct LimbArithmetic {
  static constexpr size_t kBits = BitLengthVartime(kM);
  // At least four spare bits, so that sums need no reduction before they are multiplied.
  static constexpr size_t kCount = (kBits + 4 + kLimbBits - 1) / kLimbBits;
  static constexpr size_t kTop = kCount - 1;
  static constexpr size_t kSpareBits = kCount * kLimbBits - kBits;

  // P-521's prime on 52-bit limbs, which has one bit in the top one.
  static constexpr bool kWraps = Sum(kM, {1}) == PowerOfTwo(kBits) && kBits == kTop * kLimbBits + 1;

  using Constants = Montgomery<kM, kLimbBits, kWraps ? kTop : kCount>;
  using Digits = std::array<uint64_t, kCount>;
  using Limbs = std::array<Word, kCount>;
  using Columns = std::array<Word, 2 * kCount>;

  // The top digit keeps all the bits that are left.
  static constexpr Digits DigitsOf(const Integer& value) {
    Digits out;
    for (size_t i = 0; i < kCount; ++i)
      out[i] = crypto::BitsAt(value, i * kLimbBits, i < kTop ? kLimbBits : 64);
    return out;
  }

  PATHSEAL_INLINE static Limbs Unpack(const Words& words) {
    Limbs out;
    PATHSEAL_UNROLL for (size_t i = 0; i < kCount; ++i) out[i] =
        BitsAt(words, i * kLimbBits, kLimbBits);
    return out;
  }

  // Packs a mod m, for a carried a below 2m.
  PATHSEAL_INLINE static Words Pack(const Limbs& a) {
    static constexpr Digits kModulus = DigitsOf(kM);
    Limbs less;
    Word borrow{};
    PATHSEAL_UNROLL for (size_t i = 0; i < kCount; ++i) {
      less[i] = a[i] - kModulus[i] - borrow;
      borrow = less[i] >> 63;
      less[i] &= kLimbMask;
    }
    const Limbs reduced = Select(IsOdd(borrow), a, less);
    Words out{};
    PATHSEAL_UNROLL for (size_t i = 0; i < kCount; ++i) {
      const size_t word = i * kLimbBits / 64, shift = i * kLimbBits % 64;
      if (word < kWords) out[word] |= reduced[i] << shift;
      if (word + 1 < kWords && shift + kLimbBits > 64) out[word + 1] |= reduced[i] >> (64 - shift);
    }
    return out;
  }

  PATHSEAL_INLINE static Limbs Carry(Limbs a) {
    PATHSEAL_UNROLL for (size_t i = 0; i < kTop; ++i) {
      a[i + 1] += a[i] >> kLimbBits;
      a[i] &= kLimbMask;
    }
    return a;
  }

  // The top limb's bits from kFoldBits on are worth a multiple of kGap.
  static constexpr size_t kFoldBits = std::max(kBits, kTop* kLimbBits);
  static constexpr Integer kGap = PowerOfTwoMod(kFoldBits, kM);

  // Replaces those bits by that multiple, and carries.
  PATHSEAL_INLINE static Limbs Fold(Limbs a) {
    static constexpr Digits kGapDigits = DigitsOf(kGap);
    constexpr size_t kTopBits = kFoldBits - kTop * kLimbBits;
    const Word excess = a[kTop] >> kTopBits;
    a[kTop] &= (uint64_t{1} << kTopBits) - 1;
    Word zero{};
    PATHSEAL_UNROLL for (size_t i = 0; i < kCount; ++i) {
      AddMultiple(excess, kGapDigits[i], a[i], i < kTop ? a[i + 1] : zero);
    }
    return Carry(a);
  }

  PATHSEAL_INLINE static Limbs Multiply(const Limbs& a, const Limbs& b) {
    return Call<ReducedProduct>(a, b);
  }

  // a*b + c*d, for one reduction.
  PATHSEAL_INLINE static Limbs MultiplyTwo(const Limbs& a, const Limbs& b, const Limbs& c,
                                           const Limbs& d) {
    return Call<ReducedProducts>(a, b, c, d);
  }

  PATHSEAL_INLINE static Limbs Square(const Limbs& a) { return Call<ReducedSquare>(a); }

  static constexpr auto kAddend = Sparsest<kCount>(Constants::kAddend, kLimbBits);
  static constexpr bool kSubtracts = crypto::IsZero(kAddend.all_subtracted) == 0;

  // How many terms a reduction adds to one column, its carry included.
  static constexpr size_t kReductionTerms = 1 + kAddend.CountAbove(0) + kSubtracts;

 private:
  // Inlining is faster, but costs build time by the square of a field's size.
  static constexpr bool kInlined = kM == Parameters::kP && kCount <= kMostLimbsInlined;

  template <auto kFunction>
  PATHSEAL_INLINE static Limbs Call(const auto&... operands) {
    if constexpr (kInlined) {
      return kFunction(operands...);
    } else {
      return CallOutOfLine<kFunction>(operands...);
    }
  }

  template <auto kFunction>
  [[gnu::noinline]] static Limbs CallOutOfLine(const auto&... operands) {
    return kFunction(operands...);
  }

  // The steps of a reduction wait for each other, so rows of the product go between them. Steps
  // whose quotient digit is free are so short that, inlined, they do better beside the next
  // product.
  static constexpr bool kReducesLast =
      kInlined && (Constants::kFriendly || Constants::kFactor == kLimbMask);

  PATHSEAL_INLINE static Limbs ReducedProduct(const Limbs& a, const Limbs& b) {
    Columns t = HalfOffsets(2);
    PATHSEAL_UNROLL for (size_t i = 0; i < kCount; ++i) {
      AddRow(a[i], b, i, t);
      FinishRow(i, t);
    }
    return Finish(t);
  }

  PATHSEAL_INLINE static Limbs ReducedProducts(const Limbs& a, const Limbs& b, const Limbs& c,
                                               const Limbs& d) {
    Columns t = HalfOffsets(2);
    PATHSEAL_UNROLL for (size_t i = 0; i < kCount; ++i) {
      AddRow(a[i], b, i, t);
      AddRow(c[i], d, i, t);
      FinishRow(i, t);
    }
    return Finish(t);
  }

  PATHSEAL_INLINE static Limbs ReducedSquare(const Limbs& a) {
    Columns halves = HalfOffsets(1), t{};
    PATHSEAL_UNROLL for (size_t i = 0; i < kCount; ++i) {
      AddRow(a[i], a, i, halves, i + 1);
      PATHSEAL_UNROLL for (size_t j = 2 * i; j <= 2 * i + 1; ++j) t[j] += halves[j] + halves[j];
      MultiplyAdd(a[i], a[i], t[2 * i], t[2 * i + 1]);
      FinishRow(i, t);
    }
    return Finish(t);
  }

  // Lanes can only add products. So where a reduction should subtract q*N, for the subtracted
  // digits N, it adds (R - 1 - q)*N. The columns start from an offset that makes the surplus (R -
  // 1)*N a multiple of m, and the result is at most N + 1 larger for it.
  static constexpr Digits kHalfOffset = [] {
    const Integer& n = kAddend.all_subtracted;
    const Integer offset =
        Difference(Sum(n, kM), DivideShifted(n, kCount * kLimbBits, kM).remainder);
    return kSubtracts ? DigitsOf(ShiftRight(offset[0] % 2 == 0 ? offset : Sum(offset, kM), 1))
                      : Digits{};
  }();

  PATHSEAL_INLINE static Columns HalfOffsets(uint64_t count) {
    Columns t{};
    PATHSEAL_UNROLL for (size_t i = 0; i < kCount; ++i) t[i] = Splat(count * kHalfOffset[i]);
    return t;
  }

  // `digit` is a constant once the caller's loop is unrolled.
  PATHSEAL_INLINE static void AddMultiple(Word a, uint64_t digit, Word& low, Word& high) {
    if (digit == 1) low += a;
    if (digit == 2) low += a + a;
    if (digit > 2) MultiplyAdd(a, Splat(digit), low, high);
  }

  // Adds a * b[first..] from column `at` on.
  PATHSEAL_INLINE static void AddRow(Word a, const Limbs& b, size_t at, Columns& t,
                                     size_t first = 0) {
    PATHSEAL_UNROLL for (size_t j = 0; j < kCount; ++j) {
      if (j >= first) MultiplyAdd(a, b[j], t[at + j], t[at + j + 1]);
    }
  }

  // The digit q for which column + q*m ends in a zero digit.
  PATHSEAL_INLINE static Word QuotientDigit(Word column) {
    if constexpr (Constants::kFriendly) return column & kLimbMask;
    if constexpr (Constants::kFactor == kLimbMask) return -column & kLimbMask;
    Word q{}, unused{};
    MultiplyAdd(column, Splat(Constants::kFactor), q, unused);
    return q & kLimbMask;
  }

  // Adds the multiple of m that leaves only a carry of column i.
  PATHSEAL_INLINE static void ClearColumn(size_t i, Columns& t) {
    const Word q = QuotientDigit(t[i]);
    PATHSEAL_UNROLL for (size_t j = 0; j < kCount; ++j) {
      AddMultiple(q, kAddend.added[j], t[i + j], t[i + j + 1]);
      AddMultiple(q ^ kLimbMask, kAddend.subtracted[j], t[i + j], t[i + j + 1]);
    }
    t[i + 1] += t[i] >> kLimbBits;
  }

  // Where products wrap, m = 2R - 1. So a column is worth twice itself kTop places up, carried or
  // not.
  PATHSEAL_INLINE static void FinishRow(size_t i, Columns& t) {
    if constexpr (!kWraps && !kReducesLast) ClearColumn(i, t);
    if (kWraps && i < kTop) t[i + kTop] += t[i] + t[i];
    if constexpr (!kInlined) {
      PATHSEAL_UNROLL for (size_t j = 1; j <= kCount; ++j) KeepOrder(t[i + j]);
    }
  }

  // The columns above R. If they wrap, folding leaves them barely above m.
  PATHSEAL_INLINE static Limbs Finish(Columns& t) {
    if constexpr (!kWraps && kReducesLast) {
      PATHSEAL_UNROLL for (size_t i = 0; i < kCount; ++i) ClearColumn(i, t);
    }
    Limbs out;
    PATHSEAL_UNROLL for (size_t i = 0; i < kCount; ++i) out[i] = t[(kWraps ? kTop : kCount) + i];
    if constexpr (!kWraps) return Carry(out);
    out[kTop] += out[kTop - 1] >> kLimbBits;
    out[kTop - 1] &= kLimbMask;
    return Fold(out);
  }
};
