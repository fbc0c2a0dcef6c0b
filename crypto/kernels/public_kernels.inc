// The kernels whose inputs are all public.
//
// Needs: Multiplier, Fn, tables.inc, table_walk.inc, generator_table.inc and combs.inc.
// Defines: BuildTablesVartime and VerifyVartime, for a KernelTable; HasAbscissaVartime.

inline void BuildTablesVartime(TableLayout layout, std::span<const TableJob> jobs) {
  const TableShape shape = ShapeOf(layout);
  if (layout.combs == 0) return BuildTables(shape, Spacing::kOdd, jobs);
  InChunks(jobs, 32, [&](auto chunk) { BuildCombs(shape, chunk); });
}

// Whether p is finite and its x is r modulo n, without inverting z. A coordinate may exceed n, so
// it tries r, r + n and so on, while those lie in the field.
inline Mask HasAbscissaVartime(const ForAdding& p, const Words& r) {
  Mask matches{};
  for (uint64_t wraps = 0; wraps <= kMostWraps; ++wraps) {
    const Integer excess = Multiple(Parameters::kN, wraps);
    const Mask in_field = IsLess(r, Splat(Difference(Parameters::kP, excess)));
    if (!AnyVartime(in_field)) break;
    Words x;
    Subtract(r, Splat(Difference({}, excess)), x);  // x = r + excess.
    matches = matches | (in_field & HasAbscissa(p, Enter<Fp>(Select(in_field, x, Words{}))));
  }
  return matches & ~IsInfinity(p);
}

// Verifies jobs that share a layout, and few enough to share one inversion of every divisor.
class Verification {
 public:
  Verification(TableLayout layout, std::span<VerifyJob> jobs) : layout_(layout) {
    // If the last vector has spare lanes, each of its jobs takes last_spread_ of them, and they
    // share its walks.
    const size_t rest = jobs.size() % kLanes;
    last_spread_ = rest > 0 ? kLanes / std::bit_ceil(rest) : 1;
    lanes_.reserve(jobs.size() + kLanes);
    for (size_t i = 0; i < jobs.size(); ++i) {
      lanes_.insert(lanes_.end(), i < jobs.size() - rest ? 1 : last_spread_, &jobs[i]);
    }
  }

  void RunVartime() {
    const size_t vectors = VectorsFor(lanes_.size());
    std::vector<Fn> inverses(vectors);
    for (size_t v = 0; v < vectors; ++v) inverses[v] = Enter<Fn>(Read(v, &VerifyJob::divisor));
    std::vector<Fn> scratch(vectors);
    InvertAll<Fn>(inverses, scratch, Invert<Fn, InvertModuloVartime>);
    if (layout_.window == 0) PrepareKeys(vectors);

    // All that needs no doubling is a step: u1*G, and with a row for each window u2*Q too.
    const GeneratorTable& generator = GeneratorTable::For(lanes_.size());
    const size_t terms = kParts * (generator.shape.rows + (doubles() ? 0 : ShapeOf(layout_).rows));
    std::vector<Step> steps;
    steps.reserve(vectors * terms);
    std::vector<Words> u2(vectors);
    for (size_t v = 0; v < vectors; ++v) {
      // A plain integer times one in Montgomery form is plain.
      const Words u1 = ToWords(Fn::FromWords(Read(v, &VerifyJob::g)) * inverses[v]);
      u2[v] = ToWords(Fn::FromWords(Read(v, &VerifyJob::q)) * inverses[v]);
      generator.AddStepsVartime(u1, steps);
      if (!doubles()) AppendKeyStepsVartime(v, u2[v], steps);
    }
    const auto steps_of = [&](size_t v) { return std::span(steps).subspan(v * terms, terms); };
    std::vector<ForAdding> sums(vectors);
    const size_t whole = vectors - (last_spread_ > 1);
    if (whole > 0) WalkAllVartime({steps.data(), whole * terms}, {sums.data(), whole});
    if (whole < vectors) sums[whole] = WalkSpreadVartime(steps_of(whole), last_spread_);

    for (size_t v = 0; v < vectors; ++v) {
      // If any lane ends at infinity, whether truly or by an exception, the walk is done again with
      // complete formulas.
      const ForAdding rest =
          doubles() ? KeyMultipleVartime(v, u2[v], v < whole ? 1 : last_spread_) : ForAdding{};
      ForAdding& sum = sums[v];
      if (doubles()) sum = Add(sum, rest);
      if (AnyVartime(IsInfinity(sum))) sum = WalkCompleteVartime(rest, steps_of(v));
      const auto valid = Split(HasAbscissaVartime(sum, Read(v, &VerifyJob::x)).bits);
      for (size_t lane = 0; lane < kLanes; ++lane)
        ItemAt(lanes(), v, lane)->valid = valid[lane] != 0;
    }
  }

 private:
  std::span<VerifyJob* const> lanes() const { return lanes_; }
  bool doubles() const { return layout_.window == 0 || layout_.combs > 0; }

  Words Read(size_t vector, Integer VerifyJob::* field) const {
    return Gather(lanes(), vector, [&](const VerifyJob* job) { return (job->*field).data(); });
  }

  Coordinates Keys(size_t vector) const {
    return GatherPoints(lanes(), vector, [](const VerifyJob* job) { return job->key; });
  }

  void PrepareKeys(size_t vectors) {
    std::vector<Coordinates> keys(vectors);
    for (size_t v = 0; v < vectors; ++v) keys[v] = Keys(v);
    multiplier_.emplace(keys);
  }

  void AppendKeyStepsVartime(size_t vector, const Words& u2, std::vector<Step>& steps) const {
    Rows tables;
    for (size_t lane = 0; lane < kLanes; ++lane)
      tables[lane] = ItemAt(lanes(), vector, lane)->table;
    AppendStepsVartime(u2, tables, ShapeOf(layout_), steps);
  }

  // u2*Q, from a comb or without a table. If a comb's walk meets an exception in any lane, the
  // Multiplier, which has none, does the vector again.
  ForAdding KeyMultipleVartime(size_t vector, const Words& u2, size_t spread) {
    if (multiplier_) return multiplier_->TimesVartime(vector, u2);
    comb_steps_.clear();
    AppendKeyStepsVartime(vector, u2, comb_steps_);
    const ForAdding multiple = WalkCombVartime(ShapeOf(layout_), comb_steps_, spread);
    if (!AnyVartime(IsInfinity(multiple))) return multiple;
    return Multiplier(std::array{Keys(vector)}).Times(0, u2);
  }

  const TableLayout layout_;
  size_t last_spread_;
  std::vector<VerifyJob*> lanes_;
  std::optional<Multiplier> multiplier_;  // For keys without tables.
  std::vector<Step> comb_steps_;
};

inline void VerifyVartime(TableLayout layout, std::span<VerifyJob> jobs) {
  // Enough vectors to share inversions well, and few enough for their points to stay in the cache.
  InChunks(jobs, 32 * kLanes, [&](auto chunk) { Verification(layout, chunk).RunVartime(); });
}
