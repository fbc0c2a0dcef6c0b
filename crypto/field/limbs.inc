// Montgomery arithmetic on limbs of kLimbBits, one number per lane, with R = 2^(kLimbBits *
// kCount). Nothing here checks a bound: unsaturated.inc proves them. All of it is constant-time.

constexpr uint64_t kLimbMask = (uint64_t{1} << kLimbBits) - 1;

template <const Integer& kM>
struct LimbArithmetic {
  static constexpr size_t kBits = BitLengthVartime(kM);
  // At least four spare bits, so that sums need no reduction before they are multiplied.
  static constexpr size_t kCount = (kBits + 4 + kLimbBits - 1) / kLimbBits;
  static constexpr size_t kTop = kCount - 1;
  static constexpr size_t kSpareBits = kCount * kLimbBits - kBits;

  using Constants = Montgomery<kM, kLimbBits, kCount>;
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

  // Replaces each multiple of 2^kBits in the top limb by the much smaller 2^kBits - m, and carries.
  PATHSEAL_INLINE static Limbs Fold(Limbs a) {
    static constexpr Digits kGap = DigitsOf(Difference(PowerOfTwo(kBits), kM));
    constexpr size_t kTopBits = kBits - kTop * kLimbBits;
    const Word excess = a[kTop] >> kTopBits;
    a[kTop] &= (uint64_t{1} << kTopBits) - 1;
    Word zero{};
    PATHSEAL_UNROLL for (size_t i = 0; i < kCount; ++i) {
      AddMultiple(excess, kGap[i], a[i], i < kTop ? a[i + 1] : zero);
    }
    return Carry(a);
  }

  PATHSEAL_MULTIPLY static Limbs Multiply(const Limbs& a, const Limbs& b) {
    Columns t{};
    AddProduct(a, b, t);
    return Reduce(t);
  }

  // a*b + c*d, for one reduction.
  PATHSEAL_MULTIPLY static Limbs MultiplyTwo(const Limbs& a, const Limbs& b, const Limbs& c,
                                             const Limbs& d) {
    Columns t{};
    AddProduct(a, b, t);
    AddProduct(c, d, t);
    return Reduce(t);
  }

  PATHSEAL_MULTIPLY static Limbs Square(const Limbs& a) {
    Columns t{};
    PATHSEAL_UNROLL for (size_t i = 0; i < kCount; ++i) {
      PATHSEAL_UNROLL for (size_t j = 0; j < kCount; ++j) {
        if (i < j) MultiplyAdd(a[i], a[j], t[i + j], t[i + j + 1]);
      }
    }
    PATHSEAL_UNROLL for (Word& column : t) column += column;
    PATHSEAL_UNROLL for (size_t i = 0; i < kCount; ++i)
        MultiplyAdd(a[i], a[i], t[2 * i], t[2 * i + 1]);
    return Reduce(t);
  }

  // How many terms Reduce adds to one column, its carry included.
  static constexpr size_t kReductionTerms =
      1 + kCount - std::ranges::count(DigitsOf(Constants::kAddend), 0);

 private:
  // `digit` is a constant once the caller's loop is unrolled.
  PATHSEAL_INLINE static void AddMultiple(Word a, uint64_t digit, Word& low, Word& high) {
    if (digit == 1) low += a;
    if (digit > 1) MultiplyAdd(a, Splat(digit), low, high);
  }

  PATHSEAL_INLINE static void AddProduct(const Limbs& a, const Limbs& b, Columns& t) {
    PATHSEAL_UNROLL for (size_t i = 0; i < kCount; ++i) {
      PATHSEAL_UNROLL for (size_t j = 0; j < kCount; ++j)
          MultiplyAdd(a[i], b[j], t[i + j], t[i + j + 1]);
    }
  }

  // Returns (t + q*m)/R, carried, for the q < R that makes the division exact.
  PATHSEAL_INLINE static Limbs Reduce(Columns t) {
    static constexpr Digits kAddend = DigitsOf(Constants::kAddend);
    PATHSEAL_UNROLL for (size_t i = 0; i < kCount; ++i) {
      Word q = t[i];
      if constexpr (!Constants::kFriendly) {
        Word unused = q = Word{};
        MultiplyAdd(t[i], Splat(Constants::kFactor), q, unused);
      }
      q &= kLimbMask;
      PATHSEAL_UNROLL for (size_t j = 0; j < kCount; ++j)
          AddMultiple(q, kAddend[j], t[i + j], t[i + j + 1]);
      t[i + 1] += t[i] >> kLimbBits;
    }
    Limbs out;
    PATHSEAL_UNROLL for (size_t i = 0; i < kCount; ++i) out[i] = t[kCount + i];
    return Carry(out);
  }
};
