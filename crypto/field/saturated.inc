// A prime field in full 64-bit words, one lane, in Montgomery form with R = 2^(64 * kWords).
// Every element is fully reduced. All of it is constant-time.

using DoubleWords = std::array<uint64_t, 2 * kWords>;
using Row = std::array<uint64_t, kWords + 1>;

PATHSEAL_INLINE uint64_t AddCarry(uint64_t a, uint64_t b, uint8_t& carry) {
  unsigned long long sum;
  carry = _addcarry_u64(carry, a, b, &sum);
  return sum;
}

PATHSEAL_INLINE uint64_t SubtractBorrow(uint64_t a, uint64_t b, uint8_t& borrow) {
  unsigned long long difference;
  borrow = _subborrow_u64(borrow, a, b, &difference);
  return difference;
}

// a[first..end) * b, in its place. Separate passes keep each carry in the flag.
PATHSEAL_INLINE Row MultiplyRow(const Words& a, uint64_t b, size_t first = 0, size_t end = kWords) {
  Row row{};
  uint64_t high = 0;
  uint8_t carry = 0;
  PATHSEAL_UNROLL for (size_t i = 0; i < kWords; ++i) {
    if (i < first || i >= end) continue;
    const Uint128 product = Uint128{a[i]} * b;
    row[i] = AddCarry(static_cast<uint64_t>(product), high, carry);
    high = static_cast<uint64_t>(product >> 64);
  }
  row[end] = AddCarry(high, 0, carry);
  return row;
}

// Adds such a row at word `at`. The top word of the row must land on a word that is still 0.
PATHSEAL_INLINE void AddRow(DoubleWords& t, size_t at, const Row& row, size_t first = 0,
                            size_t end = kWords) {
  uint8_t carry = 0;
  PATHSEAL_UNROLL for (size_t i = 0; i <= kWords; ++i) {
    if (i >= first && i <= end) t[at + i] = AddCarry(t[at + i], row[i], carry);
  }
}

PATHSEAL_INLINE DoubleWords Multiply(const Words& a, const Words& b) {
  DoubleWords t{};
  PATHSEAL_UNROLL for (size_t i = 0; i < kWords; ++i) AddRow(t, i, MultiplyRow(a, b[i]));
  return t;
}

PATHSEAL_INLINE DoubleWords MultiplySelf(const Words& a) {
  DoubleWords t{};
  PATHSEAL_UNROLL for (size_t i = 0; i + 1 < kWords; ++i)
      AddRow(t, i, MultiplyRow(a, a[i], i + 1), i + 1);
  uint8_t carry = 0;
  PATHSEAL_UNROLL for (size_t i = 1; i < 2 * kWords; ++i) t[i] = AddCarry(t[i], t[i], carry);
  carry = 0;
  PATHSEAL_UNROLL for (size_t i = 0; i < kWords; ++i) {
    const Uint128 square = Uint128{a[i]} * a[i];
    t[2 * i] = AddCarry(t[2 * i], static_cast<uint64_t>(square), carry);
    t[2 * i + 1] = AddCarry(t[2 * i + 1], static_cast<uint64_t>(square >> 64), carry);
  }
  return t;
}

template <const Integer& kM>
struct Field {
  using Constants = Montgomery<kM, 64, kWords>;
  static constexpr const Integer& kModulus = kM;
  using Wide = Field;

  // Takes `words` as they are, as a Montgomery representation.
  PATHSEAL_INLINE static Field FromWords(const Words& words) { return {words}; }
  PATHSEAL_INLINE friend Words ToWords(const Field& a) { return a.words; }

  PATHSEAL_INLINE friend Field operator+(const Field& a, const Field& b) {
    return AddReduced(a.words, b.words);
  }

  PATHSEAL_INLINE friend Field operator-(const Field& a, const Field& b) {
    Words out;
    uint8_t borrow = 0;
    PATHSEAL_UNROLL for (size_t i = 0; i < kWords; ++i) out[i] =
        SubtractBorrow(a.words[i], b.words[i], borrow);
    return AddModulusIf(SubtractBorrow(0, 0, borrow), out);
  }

  PATHSEAL_INLINE friend Field operator-(const Field& a) { return Field{} - a; }

  // Inlined, a point multiplication overflows the micro-op cache in some runs, and takes half
  // again.
  [[gnu::noinline]] friend Field operator*(const Field& a, const Field& b) {
    return Reduce(Multiply(a.words, b.words));
  }
  [[gnu::noinline]] friend Field Square(const Field& a) { return Reduce(MultiplySelf(a.words)); }

  // a*b - c*d, and a*b - c^2.
  PATHSEAL_INLINE friend Field MulSub(const Field& a, const Field& b, const Field& c,
                                      const Field& d) {
    return a * b - c * d;
  }
  PATHSEAL_INLINE friend Field MulSubSquare(const Field& a, const Field& b, const Field& c) {
    return a * b - Square(c);
  }

  PATHSEAL_INLINE friend Field Carry(const Field& a) { return a; }
  PATHSEAL_INLINE friend Field Permute(const Field& a, Word /*index*/) { return a; }
  PATHSEAL_INLINE friend Field Select(Mask mask, const Field& a, const Field& b) {
    return {Select(mask, a.words, b.words)};
  }

  Words words;

 private:
  PATHSEAL_INLINE static Field AddModulusIf(uint64_t mask, Words a) {
    mask = Opaque(mask);
    Words masked;
    PATHSEAL_UNROLL for (size_t i = 0; i < kWords; ++i) masked[i] =
        kM[i] == 0 ? 0 : Opaque(kM[i] & mask);
    uint8_t carry = 0;
    PATHSEAL_UNROLL for (size_t i = 0; i < kWords; ++i) a[i] = AddCarry(a[i], masked[i], carry);
    return {a};
  }

  // a + b mod m, for a + b < 2m.
  PATHSEAL_INLINE static Field AddReduced(Words a, const Words& b) {
    uint8_t carry = 0, borrow = 0;
    PATHSEAL_UNROLL for (size_t i = 0; i < kWords; ++i) a[i] = AddCarry(a[i], b[i], carry);
    const uint64_t top = Opaque(uint64_t{carry});  // Cheaper than another addition.
    PATHSEAL_UNROLL for (size_t i = 0; i < kWords; ++i) a[i] = SubtractBorrow(a[i], kM[i], borrow);
    return AddModulusIf(SubtractBorrow(top, 0, borrow), a);
  }

  // t/R mod m, for t < R*m. Only the low half needs dividing; the high half is added at the end.
  PATHSEAL_INLINE static Field Reduce(const DoubleWords& t) {
    Words low, high;
    PATHSEAL_UNROLL for (size_t i = 0; i < kWords; ++i) low[i] = t[i], high[i] = t[kWords + i];
    return AddReduced(kGapWords <= kWords / 2 ? DivideByGap(low) : Divide(low), high);
  }

  // (low + q*m)/R, for the q < R that makes the division exact.
  PATHSEAL_INLINE static Words Divide(const Words& low) {
    constexpr size_t kFirst = TrailingZeros(Constants::kAddend) / 64;
    DoubleWords t{};
    PATHSEAL_UNROLL for (size_t i = 0; i < kWords; ++i) t[i] = low[i];
    PATHSEAL_UNROLL for (size_t i = 0; i < kWords; ++i) AddRow(
        t, i, MultiplyRow(Splat(Constants::kAddend), t[i] * Constants::kFactor, kFirst), kFirst);
    Words quotient;
    PATHSEAL_UNROLL for (size_t i = 0; i < kWords; ++i) quotient[i] = t[kWords + i];
    return quotient;
  }

  // The same where m = R - kGap for a short gap. Then q*kGap ends in `low`, and the quotient is q
  // less the rest of that product.
  PATHSEAL_INLINE static Words DivideByGap(const Words& low) {
    DoubleWords t{};
    Words q;
    PATHSEAL_UNROLL for (size_t i = 0; i < kWords; ++i) {
      q[i] = (low[i] - t[i]) * Constants::kFactor;
      AddRow(t, i, MultiplyRow(Splat(kGap), q[i], 0, kGapWords), 0, kGapWords);
    }
    uint8_t borrow = 0;
    PATHSEAL_UNROLL for (size_t i = 0; i < kWords; ++i) q[i] =
        SubtractBorrow(q[i], t[kWords + i], borrow);
    return q;
  }

  // R itself may not fit an Integer; if so, the difference wraps to the right value.
  static constexpr Integer kGap =
      Difference(kWords < kMaxWords ? PowerOfTwo(64 * kWords) : Integer{}, kM);
  static constexpr size_t kGapWords = (BitLengthVartime(kGap) + 63) / 64;
};
