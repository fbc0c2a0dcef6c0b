// Lim and Lee's combs: small tables that spare a public scalar most of its doublings. An entry
// stands for several bits of the scalar that lie far apart, like a comb's teeth. One doubling then
// moves all teeth on by a bit. See TableShape for the layout.
//
// Needs: a GroupLaw, tables.inc and table_walk.inc.
// Defines: BuildCombs and WalkCombVartime.

// Appends the `window` points from which each row of the keys' combs is built. The first is entry
// 0: the last tooth minus all the others. Then comes twice each of those others, since setting a
// bit of the column turns its tooth from subtracted to added.
inline void AppendCombSeeds(const TableShape& shape, const Affine& keys,
                            std::vector<ForAdding>& seeds) {
  ForDoubling tooth = ToDoubling({keys, {}});
  for (size_t row = 0; row < shape.rows; ++row) {
    if (row > 0) Double(tooth, shape.passes);
    const size_t first = seeds.size();
    seeds.push_back(ToAdding(tooth));
    for (size_t i = 1; i < shape.window; ++i) {
      Double(tooth, 1);
      seeds.push_back(ToAdding(tooth));
      Double(tooth, shape.passes - 1);
      if (i + 1 == shape.window) seeds[first] = Opposite(seeds[first]);
      seeds[first] = Add(seeds[first], ToAdding(tooth));
    }
  }
}

// The lanes hold keys. Each addition joins an odd and an even multiple of the row's first tooth.
// TableShape::IsSound keeps their sum below n, so none is exceptional.
inline void BuildCombs(const TableShape& shape, std::span<const TableJob> jobs) {
  std::vector<ForAdding> projective;
  const size_t combs = VectorsFor(jobs.size()) * shape.rows;
  projective.reserve(combs * shape.window);
  for (size_t v = 0; v < VectorsFor(jobs.size()); ++v) {
    AppendCombSeeds(shape, KeysOf(jobs, v), projective);
  }
  const SecretVector<Affine> seeds = ToAffine(projective);

  std::vector<Affine> entries(combs * shape.columns);
  std::vector<Fp> runs, scratch(entries.size() / 2);
  runs.reserve(scratch.size());
  for (size_t c = 0; c < combs; ++c) entries[c * shape.columns] = seeds[c * shape.window];
  for (size_t known = 1, seed = 1; known < shape.columns; known *= 2, ++seed) {
    const auto for_each_sum = [&](auto visit) {
      for (size_t c = 0; c < combs; ++c) {
        for (size_t i = 0; i < known; ++i)
          visit(&entries[c * shape.columns + i], seeds[c * shape.window + seed]);
      }
    };
    runs.clear();
    for_each_sum([&](Affine* entry, const Affine& q) { runs.push_back(ChordRun(*entry, q)); });
    InvertAll<Fp>(runs, scratch);
    const Fp* inverse = runs.data();
    for_each_sum(
        [&](Affine* entry, const Affine& q) { entry[known] = AddAffine(*entry, q, *inverse++); });
  }

  const std::vector<uint64_t*> tables = TablesOf(jobs);
  const size_t size = shape.rows * shape.columns;
  for (size_t i = 0; i < entries.size(); ++i)
    StoreEntries(entries[i], tables, i / size, i % size * shape.entry_words);
}

// The multiple that a comb's steps stand for; infinity in each lane that met an exceptional
// addition. Runs of up to `spread` lanes share the rows, and each lane doubles its own part.
inline ForAdding WalkCombVartime(const TableShape& shape, std::span<const Step> steps,
                                 size_t spread) {
  spread = std::gcd(spread, kParts * shape.rows);
  std::vector<Step> dealt;
  if (spread > 1) steps = dealt = DealVartime(steps, spread);
  const size_t steps_per_pass = kParts * shape.rows / spread;
  ForDoubling sum;
  ForEachEntryVartime(steps, [&](size_t i, const Addend& entry) {
    if (i == 0) {
      sum = ToDoubling(entry);
      return;
    }
    if (i % steps_per_pass == 0) Double(sum, 1);
    Add(sum, entry, sum);
  });
  return JoinRuns(ToAdding(sum), spread);
}
