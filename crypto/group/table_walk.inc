// Multiplication by public scalars, as a sum of table entries (Adalier, algorithm 4). A scalar is
// first turned into a list of steps, so that entries can be prefetched; a walk then adds them up.
// The entries are addressed directly, so everything here leaks its scalars.
//
// Needs: a GroupLaw, split.inc and tables.inc.
// Defines: Step, AppendStepsVartime and ForEachEntryVartime; WalkVartime, WalkCompleteVartime and
//   WalkSpreadVartime; AddComplete; GeneratorTables and kGeneratorShape.

// One table entry in each lane.
struct Step {
  // Entries are aligned, so the lowest bit is free. It is set for the second part of a scalar,
  // which takes the entry's Image.
  Word address;
  Mask negative;

  PATHSEAL_INLINE Rows entries() const {
    return __builtin_bit_cast(Rows, address & ~uint64_t{kParts - 1});
  }

  PATHSEAL_INLINE Addend LoadVartime() const {
    const Affine entry = LoadEntries(entries());
    if (kParts == 1 || !AnyVartime(IsOdd(address))) return {entry, negative};
    return {Select(IsOdd(address), Image(entry), entry), negative};
  }

  PATHSEAL_INLINE void PrefetchVartime() const {
    for (const uint64_t* entry : entries()) {
      for (size_t word = 0; word < 2 * kWords; word += 8) __builtin_prefetch(entry + word);
      if (kWords % 4 != 0) __builtin_prefetch(entry + 2 * kWords - 1);
    }
  }
};

// Packs the bits that a row's teeth stand for: `window` of them, `passes` apart, from `first` on.
PATHSEAL_INLINE Word BitsOfTeeth(const TableShape& shape, const Words& words, size_t first) {
  if (shape.passes == 1) return BitsAt(words, first, shape.window);
  Word bits{};
  for (size_t i = 0; i < shape.window; ++i) bits |= BitsAt(words, first + i * shape.passes, 1) << i;
  return bits;
}

// Appends the steps that make u times each lane's point, for u < n, the highest pass first.
//
// Each bit b is read as the digit 2b - 1, which is 1 or -1. No digit is zero, so no lane ever skips
// a step. An odd part m < 2^L is the sum of (2b - 1) * 2^i over the L bits b of
// (m - 1)/2 + 2^(L - 1). Those are m's bits from the second on, with the top one set. A row holds
// only entries whose last tooth is positive; the others are their opposites, found by flipping all
// the bits.
inline void AppendStepsVartime(const Words& u, const Rows& tables, const TableShape& shape,
                               std::vector<Step>& steps) {
  const Parts parts = SplitOdd(u);
  for (size_t pass = shape.passes; pass-- > 0;) {
    for (size_t part = 0; part < kParts; ++part) {
      Word row_address = __builtin_bit_cast(Word, tables) + part;
      for (size_t row = 0; row < shape.rows; ++row) {
        Word digit =
            BitsOfTeeth(shape, parts[part].magnitude, row * shape.window * shape.passes + pass + 1);
        if (row + 1 == shape.rows && pass + 1 == shape.passes) digit |= shape.columns;
        const Mask negative = ~IsOdd(digit >> (shape.window - 1));
        const Word column = (digit ^ negative.bits) & (shape.columns - 1);
        steps.push_back({row_address + column * (2 * kWords * sizeof(uint64_t)),
                         negative ^ parts[part].negative});
        row_address += shape.row_words() * sizeof(uint64_t);
      }
    }
  }
}

// Calls visit(i, entry) for each step.
PATHSEAL_INLINE void ForEachEntryVartime(std::span<const Step> steps, auto visit) {
  constexpr size_t kAhead = 3;  // Additions that cover a read from memory.
  for (size_t i = 0; i < std::min(kAhead, steps.size()); ++i) steps[i].PrefetchVartime();
  for (size_t i = 0; i < steps.size(); ++i) {
    if (i + kAhead < steps.size()) steps[i + kAhead].PrefetchVartime();
    visit(i, steps[i].LoadVartime());
  }
}

// sum + the steps' entries; infinity in each lane that met an exceptional addition.
inline ForAdding WalkVartime(ForAdding sum, std::span<const Step> steps) {
  ForEachEntryVartime(steps, [&](size_t, const Addend& entry) { Add(sum, entry, sum); });
  return sum;
}

// p + q without exceptions, at about twice the cost of Add: it also computes 2q, and selects. Here
// z = 0 in p must mean true infinity, and not an earlier exception.
inline ForAdding AddComplete(const ForAdding& p, const Addend& q) {
  ForAdding sum;
  Add(p, q, sum);
  ForDoubling doubled = ToDoubling(q);
  Double(doubled, 1);
  return Select(IsInfinity(p), ToAdding(q), Select(WasDoubling(sum), ToAdding(doubled), sum));
}

// The true value of WalkVartime's sum. Whoever chooses a key and a signature can reach the
// exceptions.
inline ForAdding WalkCompleteVartime(ForAdding sum, std::span<const Step> steps) {
  for (const Step& step : steps) sum = AddComplete(sum, step.LoadVartime());
  return sum;
}

// The sum of the steps when each run of `spread` lanes holds one and the same walk. The lanes of
// a run share the steps out and then add up their parts, so a lone walk takes a fraction of
// the time. Infinity where it met an exception, as for WalkVartime.
inline ForAdding WalkSpreadVartime(std::span<const Step> steps, size_t spread) {
  const Word place = kLaneNumbers & (spread - 1);
  const size_t whole = steps.size() / spread, rest = steps.size() % spread;
  std::vector<Step> shared(whole + (rest > 0), steps[0]);
  for (size_t i = 0; i < steps.size(); ++i) {
    const Mask mine = Equal(place, Splat(i % spread));
    Step& step = shared[i / spread];
    step = {Select(mine, steps[i].address, step.address),
            {Select(mine, steps[i].negative.bits, step.negative.bits)}};
  }
  for (const Step& step : shared) step.PrefetchVartime();

  ForAdding sum =
      WalkVartime(ToAdding(shared[0].LoadVartime()), std::span(shared).subspan(1, whole - 1));
  if (rest > 0)
    sum = Select(IsOdd((place - rest) >> 63), WalkVartime(sum, {&shared.back(), 1}), sum);
  for (uint64_t distance = 1; distance < spread; distance *= 2) {
    sum = Add(sum, Permute(sum, kLaneNumbers ^ distance));
  }
  return sum;
}

constexpr TableShape kGeneratorShape = ShapeOf(kGeneratorLayout);

// The generator's table for public scalars, built on first use.
inline Rows GeneratorTables() {
  static const uint64_t* const table = [] {
    // Never freed, since other threads may still verify while the process exits.
    static const Pages* const pages =
        new Pages(Pages::Huge(kGeneratorShape.words() * sizeof(uint64_t)));
    const TableJob job = {&kGenerator, static_cast<uint64_t*>(pages->data())};
    BuildTables(kGeneratorShape, Spacing::kOdd, {&job, 1});
    return job.table;
  }();
  Rows tables;
  tables.fill(table);
  return tables;
}
