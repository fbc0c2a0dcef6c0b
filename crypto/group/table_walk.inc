// Multiplication by public scalars, as a sum of table entries (Adalier, algorithm 4). A scalar is
// first turned into a list of steps, so that entries can be prefetched; a walk then adds them up.
// The entries are addressed directly, so everything here leaks its scalars.
//
// Needs: a GroupLaw, split.inc, tables.inc and sums.inc.
// Defines: Step, AppendStepsVartime and ForEachEntryVartime; WalkVartime, WalkAllVartime,
//   WalkCompleteVartime and WalkSpreadVartime; DealVartime and JoinRuns.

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
    Addend entry = {LoadEntries(entries()), negative};
    if (kParts == 2 && AnyVartime(IsOdd(address)))
      entry.point = Select(IsOdd(address), Image(entry.point), entry.point);
    return entry;
  }

  PATHSEAL_INLINE void PrefetchVartime() const {
    for (const uint64_t* entry : entries()) {
      for (size_t word = 0; word < 2 * kWords; word += 8) __builtin_prefetch(entry + word);
      if (kWords % 4 != 0) __builtin_prefetch(entry + 2 * kWords - 1);
    }
  }
};

// Appends the steps that make u times each lane's point, for u < n, the highest pass first.
inline void AppendStepsVartime(const Words& u, const Rows& tables, const TableShape& shape,
                               std::vector<Step>& steps) {
  const Parts parts = SplitOdd(u);
  for (size_t pass = shape.passes; pass-- > 0;) {
    for (size_t part = 0; part < kParts; ++part) {
      Word row_address = __builtin_bit_cast(Word, tables) + part;
      for (size_t row = 0; row < shape.rows; ++row) {
        const OddDigit digit = OddDigitAt(parts[part], shape, row, pass);
        steps.push_back(
            {row_address + digit.column * (2 * kWords * sizeof(uint64_t)), digit.negative});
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

// The sum of each vector's steps, of which all have as many; infinity as for WalkVartime.
inline void WalkAllVartime(std::span<const Step> steps, std::span<ForAdding> sums) {
  constexpr size_t kAhead = 8;  // Loads that cover a read from memory.
  const size_t terms = steps.size() / sums.size();
  // Entries are prefetched in the order in which they are asked for: during the round before their
  // own, and at the latest kAhead loads before.
  size_t next_vector = 0, next_term = 0, prefetched = 0, loaded = 0;
  const auto prefetch = [&] {
    if (next_term == terms) return;
    steps[next_vector * terms + next_term].PrefetchVartime();
    ++prefetched;
    if (++next_vector < sums.size()) return;
    next_vector = 0;
    ++next_term;
  };
  const auto load = [&](size_t vector, size_t term) PATHSEAL_INLINE_LAMBDA {
    if (prefetched < ++loaded + kAhead) prefetch();
    return steps[vector * terms + term].LoadVartime();
  };
  for (size_t i = 0; i < kAhead; ++i) prefetch();
  SumAllVartime(terms, load, prefetch, sums);
}

// The true value of WalkVartime's sum. Whoever chooses a key and a signature can reach the
// exceptions.
inline ForAdding WalkCompleteVartime(ForAdding sum, std::span<const Step> steps) {
  for (const Step& step : steps) sum = AddComplete(sum, step.LoadVartime());
  return sum;
}

// Where each run of `spread` lanes holds one and the same walk, its lanes can share the work, and
// a lone walk takes a fraction of the time. This deals the steps out to them in turn. If they do
// not come out even, the last step is of no use in the lanes that are left over.
inline std::vector<Step> DealVartime(std::span<const Step> steps, size_t spread) {
  const Word place = kLaneNumbers & (spread - 1);
  std::vector<Step> dealt((steps.size() + spread - 1) / spread, steps[0]);
  for (size_t i = 0; i < steps.size(); ++i) {
    const Mask mine = Equal(place, Splat(i % spread));
    Step& step = dealt[i / spread];
    step = {Select(mine, steps[i].address, step.address),
            {Select(mine, steps[i].negative.bits, step.negative.bits)}};
  }
  return dealt;
}

// Gives each lane the sum of its run's parts.
inline ForAdding JoinRuns(ForAdding parts, size_t spread) {
  for (uint64_t distance = 1; distance < spread; distance *= 2)
    parts = Add(parts, Permute(parts, kLaneNumbers ^ distance));
  return parts;
}

// The sum of the steps, shared by runs of lanes. Infinity where it met an exception, as for
// WalkVartime.
inline ForAdding WalkSpreadVartime(std::span<const Step> steps, size_t spread) {
  const Word place = kLaneNumbers & (spread - 1);
  const size_t whole = steps.size() / spread, rest = steps.size() % spread;
  const std::vector<Step> dealt = DealVartime(steps, spread);
  for (const Step& step : dealt) step.PrefetchVartime();

  ForAdding sum =
      WalkVartime(ToAdding(dealt[0].LoadVartime()), std::span(dealt).subspan(1, whole - 1));
  if (rest > 0)
    sum = Select(IsOdd((place - rest) >> 63), WalkVartime(sum, {&dealt.back(), 1}), sum);
  return JoinRuns(sum, spread);
}
