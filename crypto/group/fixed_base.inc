// Multiplication of the generator by secret scalars in [1, n-1]: a fixed sequence of operations,
// with every row of its table read whole.
//
// Needs: a GroupLaw, split.inc, tables.inc and sums.inc.
// Defines: MulBase and BaseTable.

// The generator's odd multiples. A row holds word 0 of all its entries, then word 1, and so on, so
// that one permutation chooses among kLanes entries.
class BaseTable {
 public:
  // Wider vectors scan a row faster.
  static constexpr TableShape kShape = {kFieldBits, kOrderBits, {kLanes == 8 ? 7 : 6}};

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
    BuildTables(kShape, Spacing::kOdd, {&job, 1});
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

// products[v] = scalars[v]*G, with one addition for each row and no doubling. entry_at(i, c) is
// (2c + 1) * 2^(wi) * G, for the window w.
//
// No addition among the rows before the last is exceptional. An exception needs a signed sum of
// some of their terms to be a multiple of n. But it is not zero, as its lowest term has fewer
// factors of 2 than the others. Nor does it reach n, being below 2^(w(rows - 1)). The last row's
// term may equal the sum of the rest, so it takes the complete formula.
PATHSEAL_INLINE void MulBase(std::span<const Words> scalars, auto entry_at,
                             std::span<ForAdding> products) {
  constexpr TableShape kShape = BaseTable::kShape;
  SecretVector<Part> odd(scalars.size());
  std::ranges::transform(scalars, odd.begin(), [](const Words& k) { return MadeOdd(k); });
  const auto term_at = [&](size_t vector, size_t row) {
    const OddDigit digit = OddDigitAt(odd[vector], kShape, row, 0);
    return Addend{entry_at(row, digit.column), digit.negative};
  };
  SumAll(kShape.rows - 1, term_at, products);
  for (size_t v = 0; v < products.size(); ++v)
    products[v] = AddComplete(products[v], term_at(v, kShape.rows - 1));
}

inline void MulBase(std::span<const Words> scalars, std::span<ForAdding> products) {
  const BaseTable& table = BaseTable::Get();
  MulBase(scalars, [&](size_t row, Word column) { return table.Lookup(row, column); }, products);
}
