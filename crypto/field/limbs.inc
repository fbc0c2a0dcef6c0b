// Montgomery arithmetic on bare limbs, one number per lane. A number is the sum of limb[i] * 2^(i *
// kLimbBits). A limb lies in 64 bits, so it may outgrow kLimbBits. A number is "carried" if no limb
// but the top one has done so.
//
// A product is gathered in columns, of which column i sums the partial products that have the
// weight of limb i. Reduction adds the multiple q*m that makes the low columns zero, and drops
// them. That divides by R = 2^(kCount * kLimbBits), modulo m.
//
// Nothing here checks a bound: unsaturated.inc proves them. All of it is constant-time, and every
// operand may be secret.
//
// Needs: LimbLanes (lanes/contract.inc) and words.inc.
// Defines: kLimbMask, kProductsHaveHalves, and LimbArithmetic<m> for an odd modulus m.

static_assert(LimbLanes<Word>);
static_assert(kLimbBits <= kOperandBits && kTermBits < 64);

constexpr uint64_t kLimbMask = (uint64_t{1} << kLimbBits) - 1;
constexpr bool kProductsHaveHalves = kTermBits < 2 * kLimbBits;  // MultiplyAdd uses `high`.

template <const Integer& kM>
struct LimbArithmetic {
  static constexpr size_t kBits = BitLengthVartime(kM);
  // At least four spare bits, so that sums need no reduction before they are multiplied.
  static constexpr size_t kCount = (kBits + 4 + kLimbBits - 1) / kLimbBits;
  static constexpr size_t kTop = kCount - 1;
  static constexpr size_t kSpareBits = kCount * kLimbBits - kBits;

  // Only for P-521's prime on 52-bit limbs. It has one bit in the top limb, so with the smaller
  // R = 2^(kTop * kLimbBits) it is m = 2R - 1. Then 1/R = 2 (mod m), and reduction needs no
  // multiplication: see FinishRow.
  static constexpr bool kWraps = Sum(kM, {1}) == PowerOfTwo(kBits) && kBits == kTop * kLimbBits + 1;

  using Constants = Montgomery<kM, kLimbBits, kWraps ? kTop : kCount>;
  using Digits = std::array<uint64_t, kCount>;
  using Limbs = std::array<Word, kCount>;
  using Columns = std::array<Word, 2 * kCount>;

  // A constant's limbs. The top one takes 64 bits, so the value may exceed R.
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

  // a mod m in 64-bit words, for a carried a below 2m.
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

  // Moves each limb's excess into the next. The value stays the same.
  PATHSEAL_INLINE static Limbs Carry(Limbs a) {
    PATHSEAL_UNROLL for (size_t i = 0; i < kTop; ++i) {
      a[i + 1] += a[i] >> kLimbBits;
      a[i] &= kLimbMask;
    }
    return a;
  }

  // Folding shrinks a number without a full product. kGap = 2^kFoldBits (mod m), so the bits from
  // kFoldBits on, which lie in the top limb, can be replaced by their value times kGap.
  static constexpr size_t kFoldBits = std::max(kBits, kTop* kLimbBits);
  static constexpr Integer kGap = PowerOfTwoMod(kFoldBits, kM);

  // Folds and carries. It shrinks the number only if kGap is much shorter than m.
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

  // out = a*b/R mod m, carried but not fully reduced. `out` may be an operand. Limbs must be below
  // 2^kOperandBits. See Bounds in unsaturated.inc for the result's size, and for what the columns
  // can hold.
  PATHSEAL_INLINE static void Multiply(Limbs& out, const Limbs& a, const Limbs& b) {
    Call<ReducedProduct>(out, a, b);
  }

  // out = (a*b + c*d)/R mod m, with one reduction.
  PATHSEAL_INLINE static void MultiplyTwo(Limbs& out, const Limbs& a, const Limbs& b,
                                          const Limbs& c, const Limbs& d) {
    Call<ReducedProducts>(out, a, b, c, d);
  }

  PATHSEAL_INLINE static void Square(Limbs& out, const Limbs& a) { Call<ReducedSquare>(out, a); }

  // The digits by which a reduction multiplies q: those of m, or of m + 1 (see Montgomery).
  static constexpr auto kAddend = Sparsest<kCount>(Constants::kAddend, kLimbBits);
  static constexpr bool kSubtracts = crypto::IsZero(kAddend.all_subtracted) == 0;

  // How many terms a reduction adds to one column, its carry included.
  static constexpr size_t kReductionTerms = 1 + kAddend.CountAbove(0) + kSubtracts;

 private:
  // Inlining is faster, but costs build time by the square of a field's size.
  static constexpr bool kInlined = kM == Parameters::kP && kCount <= kMostLimbsInlined;

  template <auto kFunction>
  PATHSEAL_INLINE static void Call(Limbs& out, const auto&... operands) {
    if constexpr (kInlined) {
      out = kFunction(operands...);
    } else {
      CallOutOfLine<kFunction>(out, operands...);
    }
  }

  template <auto kFunction>
  [[gnu::noinline]] static void CallOutOfLine(Limbs& out, const auto&... operands) {
    out = kFunction(operands...);
  }

  // Each step of a reduction waits for the one before. So a step usually follows each row of the
  // product, and the next row fills the wait. If m is 1 or -1 modulo the limb's base, a step needs
  // no multiplication to find its digit of q. Such steps are so short that, when inlined, they do
  // better at the end, where they overlap with the next product.
  static constexpr bool kReducesLast =
      kInlined && (Constants::kFriendly || Constants::kFactor == kLimbMask);

  // A row adds to a column for each limb of b. Where the registers cannot hold so many columns, b
  // is taken in strips, the highest first. The last strip completes the low columns, and reduces.
  static constexpr size_t kStrips = (kCount + kColumnsInRegisters - 1) / kColumnsInRegisters;

  // Calls add_row(i, first, end, t) for each row and strip, to add the row's share of b[first] up
  // to b[end]. Returns the reduced sum.
  PATHSEAL_INLINE static Limbs SumOfRows(auto add_row) {
    Columns t = Offsets(2);
    PATHSEAL_UNROLL for (size_t strip = kStrips; strip-- > 0;) {
      const size_t first = strip * kCount / kStrips, end = (strip + 1) * kCount / kStrips;
      PATHSEAL_UNROLL for (size_t i = 0; i < kCount; ++i) {
        add_row(i, first, end, t);
        if (strip == 0) FinishRow(i, t);
        KeepColumns(t, i + first + 1, i + end);
      }
    }
    return Finish(t);
  }

  PATHSEAL_INLINE static Limbs ReducedProduct(const Limbs& a, const Limbs& b) {
    return SumOfRows([&](size_t i, size_t first, size_t end, Columns& t)
                         PATHSEAL_INLINE_LAMBDA { AddRow(a[i], b, i, t, first, end); });
  }

  PATHSEAL_INLINE static Limbs ReducedProducts(const Limbs& a, const Limbs& b, const Limbs& c,
                                               const Limbs& d) {
    return SumOfRows([&](size_t i, size_t first, size_t end, Columns& t) PATHSEAL_INLINE_LAMBDA {
      AddRow(a[i], b, i, t, first, end);
      KeepColumns(t, i + first, i + end);
      AddRow(c[i], d, i, t, first, end);
    });
  }

  // Each a[i]*a[j] with i < j is computed once, and counted twice.
  PATHSEAL_INLINE static Limbs ReducedSquare(const Limbs& a) {
    if constexpr (kOperandBits > kLimbBits) {
      // The multiplier has room for 2a[i], as Square in unsaturated.inc asserts.
      return SumOfRows([&](size_t i, size_t first, size_t end, Columns& t) PATHSEAL_INLINE_LAMBDA {
        if (first <= i && i < end) MultiplyAdd(a[i], a[i], t[2 * i], t[2 * i + 1]);
        AddRow(a[i] + a[i], a, i, t, std::max(first, i + 1), end);
      });
    } else {
      // Row i is the last to touch columns 2i and 2i + 1 of `halves`, so they are doubled then.
      Columns halves = Offsets(1), t{};
      PATHSEAL_UNROLL for (size_t i = 0; i < kCount; ++i) {
        AddRow(a[i], a, i, halves, i + 1, kCount);
        PATHSEAL_UNROLL for (size_t j = 2 * i; j <= 2 * i + 1; ++j) t[j] += halves[j] + halves[j];
        MultiplyAdd(a[i], a[i], t[2 * i], t[2 * i + 1]);
        FinishRow(i, t);
        KeepColumns(t, i + 1, i + kCount);
      }
      return Finish(t);
    }
  }

  // Lanes can add a product, but not subtract one. Let N be the value of the addend's subtracted
  // digits. Where a reduction should subtract q*N, it adds (R - 1 - q)*N, by flipping the bits of
  // q. That is (R - 1)*N too much. So the columns start from an offset that is -(R - 1)*N modulo m,
  // and the result is right modulo m and at most N + 1 larger.
  //
  // This is half of that offset, because a square may double the columns that it starts from.
  static constexpr Digits kHalfOffset = [] {
    const Integer& n = kAddend.all_subtracted;
    const Integer offset =
        Difference(Sum(n, kM), DivideShifted(n, kCount * kLimbBits, kM).remainder);
    return kSubtracts ? DigitsOf(ShiftRight(offset[0] % 2 == 0 ? offset : Sum(offset, kM), 1))
                      : Digits{};
  }();

  PATHSEAL_INLINE static Columns Offsets(uint64_t halves) {
    Columns t{};
    PATHSEAL_UNROLL for (size_t i = 0; i < kCount; ++i) t[i] = Splat(halves * kHalfOffset[i]);
    return t;
  }

  // Adds a*digit to low + high * 2^kLimbBits. `digit` is public, and a constant once the caller's
  // loop is unrolled, so the tests cost nothing.
  PATHSEAL_INLINE static void AddMultiple(Word a, uint64_t digit, Word& low, Word& high) {
    if (digit == 1) low += a;
    if (digit == 2) low += a + a;
    if (digit > 2) MultiplyAdd(a, Splat(digit), low, high);
  }

  // Adds a*b[j] to column at + j, for each j from `first` up to `end`.
  PATHSEAL_INLINE static void AddRow(Word a, const Limbs& b, size_t at, Columns& t, size_t first,
                                     size_t end) {
    const Word* limbs = kInlined ? b.data() : Reread(b.data());
    PATHSEAL_UNROLL for (size_t j = 0; j < kCount; ++j) {
      if (first <= j && j < end) MultiplyAdd(a, limbs[j], t[at + j], t[at + j + 1]);
    }
  }

  // Pins the columns that a row from `first` up to `end` has added to, unless inlined.
  PATHSEAL_INLINE static void KeepColumns(Columns& t, size_t first, size_t end) {
    if constexpr (!kInlined) {
      PATHSEAL_UNROLL for (size_t j = 0; j <= kCount; ++j) {
        if (first + j < end + kProductsHaveHalves) KeepOrder(t[first + j]);
      }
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

  // One step of the reduction: adds the multiple of m that makes column i's low digit zero, and
  // carries the rest into the next column. If m is friendly, it adds q*(m + 1) instead, and
  // dropping the low digit, which is q, subtracts the difference.
  PATHSEAL_INLINE static void ClearColumn(size_t i, Columns& t) {
    const Word q = QuotientDigit(t[i]);
    PATHSEAL_UNROLL for (size_t j = 0; j < kCount; ++j) {
      AddMultiple(q, kAddend.added[j], t[i + j], t[i + j + 1]);
      AddMultiple(q ^ kLimbMask, kAddend.subtracted[j], t[i + j], t[i + j + 1]);
    }
    t[i + 1] += t[i] >> kLimbBits;
  }

  // Column i is complete after row i, so it can be reduced.
  //
  // P-521 only: m = 2R - 1, so 1 = 2R (mod m). A low column therefore equals twice its value kTop
  // columns higher, whether carried or not. Moving it there is the whole reduction.
  PATHSEAL_INLINE static void FinishRow(size_t i, Columns& t) {
    if constexpr (!kWraps && !kReducesLast) ClearColumn(i, t);
    if (kWraps && i < kTop) t[i + kTop] += t[i] + t[i];
  }

  // Divides by R, by keeping only the high columns, and carries. For P-521 those may still hold
  // many times m, so they are folded, which leaves them below 17m/16.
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
