// Multiplication of the generator by secret scalars in [1, n-1]: a fixed sequence of operations,
// with every row of its table read whole. It uses Booth's signed digits (Gueron and Krasnov,
// section 6), which halve the table, as negating a point is nearly free.
//
// Needs: a GroupLaw, split.inc and tables.inc.
// Defines: MulBase and BaseTable; BoothDigit, BoothDigits, BoothDigitAt and BoothSum.

// A digit in [-2^(window-1), 2^(window-1)].
struct BoothDigit {
  Word column;  // |digit| - 1; meaningless for zero.
  Mask negative, zero;
};

// The digits of a magnitude below 2^(bits - 1). Its top bit is clear, so no carry leaves the last.
constexpr size_t BoothDigits(size_t bits, size_t window) { return (bits + window - 1) / window; }

// Digit i, with k's sign applied. It is the window's bits as a two's complement number, plus the
// bit just below the window, which makes up for the lower digit having counted it as negative.
PATHSEAL_INLINE BoothDigit BoothDigitAt(const Part& k, size_t window, size_t i) {
  const Word bits = i == 0 ? BitsAt(k.magnitude, 0, window) << 1
                           : BitsAt(k.magnitude, window * i - 1, window + 1);
  const Mask negative = IsOdd(bits >> window);
  const Word size = (((bits ^ negative.bits) & ((uint64_t{1} << window) - 1)) + 1) >> 1;
  return {size - 1, negative ^ k.negative, Equal(size, Word{})};
}

// A running sum of secret digits' multiples. Add can neither start from infinity nor add it. So the
// addition always runs, and masks discard its result where the digit is zero or the sum is empty.
// `addend_alone` is the addend in the sum's form.
template <class Projective>
struct BoothSum {
  PATHSEAL_INLINE void Include(const Projective& addend_alone, const Addend& addend, Mask zero) {
    Projective sum;
    Add(point, addend, sum);
    point = Select(zero, point, Select(empty, addend_alone, sum));
    empty = empty & zero;
  }

  Projective point;
  Mask empty;
};

// The generator's multiples for Booth digits. A row holds word 0 of all its entries, then word 1,
// and so on, so that one permutation chooses among kLanes entries.
class BaseTable {
 public:
  // Wider vectors scan a row faster. MulBase's proof needs the last digit to have two bits.
  static constexpr int kWindow = [] {
    int window = kLanes == 8 ? 7 : 6;
    while (kOrderBits % window == 1) --window;
    return window;
  }();
  static constexpr TableShape kShape = {kFieldBits, kOrderBits, {kWindow}};
  static_assert(kWindow * (kShape.rows - 1) + 2 <= kOrderBits);

  static const BaseTable& Get() {
    static const BaseTable table;
    return table;
  }

  // The row is public, and the column secret: every entry of the row is read.
  PATHSEAL_INLINE Affine Lookup(size_t row, Word column) const {
    std::array<Words, 2> found{};
    for (size_t group = 0; group < kGroups; ++group) {
      const Mask here = Equal(column & ~uint64_t{kLanes - 1}, Splat(group * kLanes));
      PATHSEAL_UNROLL for (size_t i = 0; i < 2 * kWords; ++i) {
        found[i / kWords][i % kWords] |= Permute(rows_[row][group][i], column) & here.bits;
      }
    }
    return {Fp::FromWords(found[0]), Fp::FromWords(found[1])};
  }

 private:
  static constexpr size_t kGroups = kShape.columns / kLanes;

  BaseTable() {
    std::vector<uint64_t> plain(kShape.words());
    const TableJob job = {&kGenerator, plain.data()};
    BuildTables(kShape, Spacing::kConsecutive, {&job, 1});
    const uint64_t* entry = plain.data();
    for (auto& row : rows_) {
      for (auto& group : row) {
        Rows entries;
        for (const uint64_t*& lane : entries)
          lane = std::exchange(entry, entry + kShape.entry_words);
        group = LoadWords<2 * kWords>(entries);
      }
    }
  }

  std::array<std::array<std::array<Word, 2 * kWords>, kGroups>, kShape.rows> rows_;
};

// k*G, with one addition per digit and no doubling. entry_at(i, c) is (c + 1) * 2^(wi) * G, for the
// window w. Folding k to below n/2 rules out exceptional additions:
//
// Before digit i, the sum is s*G with |s| <= 2^(wi-1), and zero only while it is empty; the addend
// is a*G with |a| >= 2^(wi). An exception needs s + a or s - a to be a multiple of n. Neither is
// zero. Nor do they reach n > 2^(bits-1), where bits is kOrderBits. Before the last digit both are
// below 2^(w(i+1)) <= 2^(bits-2). At the last, s + a = k < n/2, and s - a differs from -k by
// 2|s| <= 2^(bits-2).
PATHSEAL_INLINE ForAdding MulBase(const Words& scalar, auto entry_at) {
  const Part k = Folded(scalar);
  BoothSum<ForAdding> sum;
  for (size_t i = 0; i < BoothDigits(kOrderBits, BaseTable::kWindow); ++i) {
    const BoothDigit digit = BoothDigitAt(k, BaseTable::kWindow, i);
    const Addend addend = {entry_at(i, digit.column), digit.negative};
    if (i == 0) {
      sum = {ToAdding(addend), digit.zero};
    } else {
      sum.Include(ToAdding(addend), addend, digit.zero);
    }
  }
  return sum.point;
}

inline ForAdding MulBase(const Words& scalar) {
  const BaseTable& table = BaseTable::Get();
  return MulBase(scalar, [&](size_t row, Word column) { return table.Lookup(row, column); });
}
