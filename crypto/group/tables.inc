// Builds tables of multiples of public points, and moves a batch's items into lanes. See TableShape
// for a table's layout.
//
// Needs: a GroupLaw, split.inc and types.h.
// Defines: BuildTables, Multiples, Spacing, ShapeOf, LoadEntries, StoreEntries, KeysOf and
//   TablesOf; OddDigit and OddDigitAt; kGenerator and kMostWraps; for batches, VectorsFor, ItemAt,
//   Gather, GatherPoints and InChunks.

// How often n fits into a coordinate, and so how many subtractions reduce one modulo n: at most one
// on a prime curve, and four on a binary one.
constexpr uint64_t kMostWraps = [] {
  uint64_t count = 0;
  while (crypto::IsLess(Multiple(Parameters::kN, count + 1), Parameters::kP) != 0) ++count;
  return count;
}();

constexpr Point kGenerator = {Parameters::kGx, Parameters::kGy};

constexpr TableShape ShapeOf(TableLayout layout) { return {kFieldBits, kPartBits, layout}; }

// Packs the bits that a row's teeth stand for: `window` of them, `passes` apart, from `first` on.
PATHSEAL_INLINE Word BitsOfTeeth(const TableShape& shape, const Words& words, size_t first) {
  if (shape.passes == 1) return BitsAt(words, first, shape.window);
  Word bits{};
  for (size_t i = 0; i < shape.window; ++i) bits |= BitsAt(words, first + i * shape.passes, 1) << i;
  return bits;
}

// An entry of a row, and the sign to give it.
struct OddDigit {
  Word column;
  Mask negative;
};

// The digit of an odd part for one row and pass of a table of odd multiples. Constant-time.
//
// Each bit b is read as the digit 2b - 1, which is 1 or -1. No digit is zero, so no lane ever skips
// a row. An odd part m < 2^L is the sum of (2b - 1) * 2^i over the L bits b of
// (m - 1)/2 + 2^(L - 1). Those are m's bits from the second on, with the top one set. A row holds
// only entries whose last tooth is positive; the others are their opposites, found by flipping all
// the bits.
PATHSEAL_INLINE OddDigit OddDigitAt(const Part& part, const TableShape& shape, size_t row,
                                    size_t pass) {
  Word bits = BitsOfTeeth(shape, part.magnitude, row * shape.window * shape.passes + pass + 1);
  if (row + 1 == shape.rows && pass + 1 == shape.passes) bits |= shape.columns;
  const Mask negative = ~IsOdd(bits >> (shape.window - 1));
  return {(bits ^ negative.bits) & (shape.columns - 1), negative ^ part.negative};
}

constexpr size_t VectorsFor(size_t items) { return (items + kLanes - 1) / kLanes; }

// The item in a lane of a batch's vector. Spare lanes repeat the last item, so that every lane
// holds valid input.
template <class T>
PATHSEAL_INLINE T& ItemAt(std::span<T> items, size_t vector, size_t lane) {
  return items[std::min(vector * kLanes + lane, items.size() - 1)];
}

// Loads one vector of a batch; `words_of` gives the address of an item's integer.
template <class T>
PATHSEAL_INLINE Words Gather(std::span<T> items, size_t vector, auto words_of) {
  Rows rows;
  for (size_t lane = 0; lane < kLanes; ++lane) rows[lane] = words_of(ItemAt(items, vector, lane));
  return Load(rows);
}

template <class T>
Coordinates GatherPoints(std::span<T> items, size_t vector, auto point_of) {
  return {Enter<Fp>(Gather(items, vector, [&](T& item) { return point_of(item)->x.data(); })),
          Enter<Fp>(Gather(items, vector, [&](T& item) { return point_of(item)->y.data(); }))};
}

inline Affine KeysOf(std::span<const TableJob> jobs, size_t vector) {
  return FromCoordinates(GatherPoints(jobs, vector, [](const TableJob& job) { return job.key; }));
}

PATHSEAL_INLINE Affine LoadEntries(const Rows& entries) {
  const auto words = LoadWords<2 * kWords>(entries);
  return {Fp::FromWords(WordsAt(words, 0)), Fp::FromWords(WordsAt(words, kWords))};
}

// Writes one vector of points, each at `offset` in its own row.
inline void StoreEntries(const Affine& points, std::span<uint64_t* const> rows, size_t vector,
                         size_t offset) {
  const auto& [first, second] = points;
  const Words x = ToWords(first), y = ToWords(second);
  for (size_t lane = 0; lane < kLanes; ++lane) {
    uint64_t* entry = ItemAt(rows, vector, lane) + offset;
    StoreLane(x, lane, entry);
    StoreLane(y, lane, entry + kWords);
  }
}

inline std::vector<uint64_t*> TablesOf(std::span<const TableJob> jobs) {
  std::vector<uint64_t*> tables(jobs.size());
  std::ranges::transform(jobs, tables.begin(), &TableJob::table);
  return tables;
}

enum class Spacing {
  kConsecutive,  // P, 2P, 3P, ...
  kOdd,          // P, 3P, 5P, ...
};

// Returns `count` multiples of each base, base by base; `count` is a power of two. Each pass
// doubles the multiples known, in affine form, for one inversion and about 6M each. The
// multiples are distinct and far below n, so no addition is exceptional.
inline std::vector<Affine> Multiples(std::span<const Affine> bases, size_t count, Spacing spacing) {
  const bool odd = spacing == Spacing::kOdd;
  std::vector<Affine> out(bases.size() * count);
  std::vector<Affine> strides(bases.begin(), bases.end());
  std::vector<Fp> runs, scratch(bases.size() * (count / 2 + 1));
  runs.reserve(scratch.size());
  for (size_t b = 0; b < bases.size(); ++b) out[b * count] = bases[b];

  // A pass adds the stride to each of the `known` multiples, and then doubles the stride. For
  // consecutive multiples the stride is known*P. The last sum would add it to itself, so the
  // doubled stride takes its place. For odd multiples the stride is 2*known*P, so a first pass only
  // doubles P.
  for (size_t known = odd ? 0 : 1; known < count; known = std::max<size_t>(1, 2 * known)) {
    const size_t sums = odd ? known : known - 1;
    const bool doubles = !odd || 2 * known < count;
    runs.clear();
    for (size_t b = 0; b < bases.size(); ++b) {
      for (size_t i = 0; i < sums; ++i) runs.push_back(ChordRun(out[b * count + i], strides[b]));
      if (doubles) runs.push_back(TangentRun(strides[b]));
    }
    InvertAll<Fp>(runs, scratch);
    const Fp* inverse = runs.data();
    for (size_t b = 0; b < bases.size(); ++b) {
      Affine* row = &out[b * count];
      for (size_t i = 0; i < sums; ++i) row[known + i] = AddAffine(row[i], strides[b], *inverse++);
      if (doubles) strides[b] = DoubleAffine(strides[b], *inverse++);
      if (!odd) row[known + sums] = strides[b];
    }
  }
  return out;
}

// Writes the first entry of every row. The doublings of a key depend on each other, so here the
// lanes hold keys.
inline void StartRows(const TableShape& shape, std::span<const TableJob> jobs) {
  const std::vector<uint64_t*> tables = TablesOf(jobs);
  std::vector<ForAdding> starts(shape.rows);
  for (size_t v = 0; v < VectorsFor(jobs.size()); ++v) {
    ForDoubling p = ToDoubling({KeysOf(jobs, v), {}});
    for (size_t row = 0; row < shape.rows; ++row) {
      if (row > 0) Double(p, shape.window);
      starts[row] = ToAdding(p);
    }
    const SecretVector<Affine> affine = ToAffine(starts);
    for (size_t row = 0; row < shape.rows; ++row)
      StoreEntries(affine[row], tables, v, row * shape.row_words());
  }
}

// Fills each row from its first entry. Here the lanes hold rows, so even one key fills them.
inline void FinishRows(const TableShape& shape, Spacing spacing, std::span<uint64_t* const> rows) {
  std::vector<Affine> bases(VectorsFor(rows.size()));
  for (size_t v = 0; v < bases.size(); ++v) {
    Rows firsts;
    for (size_t lane = 0; lane < kLanes; ++lane) firsts[lane] = ItemAt(rows, v, lane);
    bases[v] = LoadEntries(firsts);
  }
  const std::vector<Affine> multiples = Multiples(bases, shape.columns, spacing);
  for (size_t v = 0; v < bases.size(); ++v) {
    for (size_t i = 1; i < shape.columns; ++i) {
      StoreEntries(multiples[v * shape.columns + i], rows, v, i * shape.entry_words);
    }
  }
}

// Calls `process` on consecutive parts of `items`, of at most `size` each.
template <class T>
void InChunks(std::span<T> items, size_t size, auto process) {
  for (size_t first = 0; first < items.size(); first += size) {
    process(items.subspan(first, std::min(size, items.size() - first)));
  }
}

// Fills each job's table. The shape must have one pass, with a row for each window; combs.inc
// builds the others.
inline void BuildTables(const TableShape& shape, Spacing spacing, std::span<const TableJob> jobs) {
  // Enough vectors to share each inversion well, and few enough to stay in the L2 cache.
  constexpr size_t kVectorsAtOnce = 512;
  StartRows(shape, jobs);
  std::vector<uint64_t*> rows;
  for (const TableJob& job : jobs) {
    for (size_t row = 0; row < shape.rows; ++row)
      rows.push_back(job.table + row * shape.row_words());
  }
  InChunks<uint64_t* const>(rows, kLanes * std::max<size_t>(1, kVectorsAtOnce / shape.columns),
                            [&](auto chunk) { FinishRows(shape, spacing, chunk); });
}
