// A prime field in full 64-bit words, in Montgomery form with R = 2^(64 * kWords). The words have
// no room for lazy carries, so every element is fully reduced: below the modulus m.
//
// All of it is constant-time, and every operand may be secret. Word positions are public.
//
// Needs: words.inc, with one lane.
// Defines: Field<m>, a PrimeField (contract.inc); DoubleWords, Row, AddCarry, SubtractBorrow,
//   MultiplyRow, AddRow, Multiply and MultiplySelf.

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

// One row of a schoolbook product: b times the words [first, end) of a. The result lies in the
// row's words [first, end]. Adding it up is left to AddRow, so that each pass has one chain of
// carries, which can stay in the CPU's carry flag.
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

// Adds row[i] to t[at + i], for i in [first, end]. No carry leaves the last of those words, so t
// must still be 0 there.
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

// a^2: sums each a[i]*a[j] with i < j once, doubles that, and adds the squares a[i]^2.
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

  // Takes `words`, which must be below m, as a Montgomery representation.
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

  // Products stay out of line. Inlined, they make a point multiplication too large for the CPU's
  // micro-op cache, and it can then take half as long again.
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

  // There is nothing to carry, and no other lane.
  PATHSEAL_INLINE friend Field Carry(const Field& a) { return a; }
  PATHSEAL_INLINE friend Field Permute(const Field& a, Word /*index*/) { return a; }
  PATHSEAL_INLINE friend Field Select(Mask mask, const Field& a, const Field& b) {
    return {Select(mask, a.words, b.words)};
  }

  Words words;

 private:
  // a + m modulo R if the mask is all ones, and a if it is zero. This undoes a subtraction's
  // borrow. Opaque keeps the compiler from branching on the mask.
  PATHSEAL_INLINE static Field AddModulusIf(uint64_t mask, Words a) {
    mask = Opaque(mask);
    Words masked;
    PATHSEAL_UNROLL for (size_t i = 0; i < kWords; ++i) masked[i] =
        kM[i] == 0 ? 0 : Opaque(kM[i] & mask);
    uint8_t carry = 0;
    PATHSEAL_UNROLL for (size_t i = 0; i < kWords; ++i) a[i] = AddCarry(a[i], masked[i], carry);
    return {a};
  }

  // a + b mod m, for a + b < 2m: subtracts m, and adds it back if that went below zero.
  PATHSEAL_INLINE static Field AddReduced(Words a, const Words& b) {
    uint8_t carry = 0, borrow = 0;
    PATHSEAL_UNROLL for (size_t i = 0; i < kWords; ++i) a[i] = AddCarry(a[i], b[i], carry);
    const uint64_t top = Opaque(uint64_t{carry});  // Cheaper than another addition.
    PATHSEAL_UNROLL for (size_t i = 0; i < kWords; ++i) a[i] = SubtractBorrow(a[i], kM[i], borrow);
    return AddModulusIf(SubtractBorrow(top, 0, borrow), a);
  }

  // t/R mod m, for t < R*m. With t = low + high*R, that is low/R + high. Dividing low gives at most
  // m, and high is below m, so their sum is below 2m.
  PATHSEAL_INLINE static Field Reduce(const DoubleWords& t) {
    Words low, high;
    PATHSEAL_UNROLL for (size_t i = 0; i < kWords; ++i) low[i] = t[i], high[i] = t[kWords + i];
    return AddReduced(kGapWords <= kWords / 2 ? DivideByGap(low) : Divide(low), high);
  }

  // (low + q*m)/R, for the q < R that makes the division exact. Step i finds word i of q, which
  // clears word i of the sum. The addend's low words that are zero are skipped.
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

  // The same with fewer multiplications, where m = R - kGap and kGap is short. Then
  //
  //   low + q*m = q*R - (q*kGap - low).
  //
  // So q is chosen to make the low half of t = q*kGap equal to `low`, and the quotient is q minus
  // the high half of t.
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
