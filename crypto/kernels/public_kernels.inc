// The kernels whose inputs are all public.

// The group has prime order, so every point of the curve is in it.
inline bool ContainsVartime(const Point& point) {
  return AnyVartime(
      IsZero(Square(Enter<Fp>(Splat(point.y))) - CurveEquation(Enter<Fp>(Splat(point.x)))));
}

inline bool DecompressVartime(bool y_is_odd, Point& point) {
  point.y = LaneOf(Leave(SquareRootCandidateVartime(CurveEquation(Enter<Fp>(Splat(point.x))))), 0);
  // y is never 0 on a curve of odd order, so p - y is in range and has the other parity.
  if (point.y[0] % 2 != y_is_odd) point.y = Difference(Parameters::kP, point.y);
  return ContainsVartime(point);
}

inline void BuildTablesVartime(TableLayout layout, std::span<const TableJob> jobs) {
  const TableShape shape = ShapeOf(layout);
  if (layout.combs == 0) return BuildTables(shape, Spacing::kOdd, jobs);
  InChunks(jobs, 32, [&](auto chunk) { BuildCombs(shape, chunk); });
}

// Whether p is finite and its x is r modulo n, without inverting z.
inline Mask HasAbscissaVartime(const Xyzz& p, const Words& r) {
  const Mask in_field = IsLess(r, Splat(Parameters::kP));
  const Fp x = Enter<Fp>(Select(in_field, r, Words{}));
  Mask matches = in_field & IsZero(x * p.zz - p.x);
  if constexpr (crypto::IsLess(Parameters::kN, Parameters::kP)) {
    const Mask wraps = IsLess(r, Splat(Difference(Parameters::kP, Parameters::kN)));
    if (AnyVartime(wraps)) {
      matches = matches | (wraps & IsZero((x + Enter<Fp>(Splat(Parameters::kN))) * p.zz - p.x));
    }
  }
  return matches & ~IsZero(p.zz);
}

// Verifies jobs that share a layout, and few enough to share one inversion of every divisor.
class Verification {
 public:
  Verification(TableLayout layout, std::span<VerifyJob> jobs) : layout_(layout) {
    // The last vector gives its spare lanes to the jobs that it has.
    const size_t rest = jobs.size() % kLanes;
    last_spread_ = rest > 0 && !doubles() ? kLanes / std::bit_ceil(rest) : 1;
    lanes_.reserve(jobs.size() + kLanes);
    for (size_t i = 0; i < jobs.size(); ++i) {
      lanes_.insert(lanes_.end(), i < jobs.size() - rest ? 1 : last_spread_, &jobs[i]);
    }
    steps_.reserve(kParts * kGeneratorShape.rows + kOrderBits / 4);
  }

  void RunVartime() {
    const size_t vectors = VectorsFor(lanes_.size());
    std::vector<Fn> inverses(vectors);
    for (size_t v = 0; v < vectors; ++v) inverses[v] = Enter<Fn>(Read(v, &VerifyJob::divisor));
    InvertAll<Fn>(inverses);
    if (layout_.window == 0) MakeKeyMultiples(vectors);

    for (size_t v = 0; v < vectors; ++v) {
      // A plain integer times one in Montgomery form is plain.
      const Words u1 = ToWords(Fn::FromWords(Read(v, &VerifyJob::g)) * inverses[v]);
      const Words u2 = ToWords(Fn::FromWords(Read(v, &VerifyJob::q)) * inverses[v]);
      const Xyzz sum = SumVartime(v, u1, u2, v + 1 == vectors ? last_spread_ : 1);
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

  Affine Keys(size_t vector) const {
    return GatherPoints(lanes(), vector, [](const VerifyJob* job) { return job->key; });
  }

  void MakeKeyMultiples(size_t vectors) {
    std::vector<Affine> keys(vectors);
    for (size_t v = 0; v < vectors; ++v) keys[v] = Keys(v);
    key_multiples_ = PointMultiples(keys);
  }

  void AppendKeyStepsVartime(size_t vector, const Words& u2) {
    Rows tables;
    for (size_t lane = 0; lane < kLanes; ++lane)
      tables[lane] = ItemAt(lanes(), vector, lane)->table;
    AppendStepsVartime(u2, tables, ShapeOf(layout_), steps_);
  }

  // u2*Q, from a comb or without a table.
  Xyzz KeyMultipleVartime(size_t vector, const Words& u2) {
    if (layout_.window == 0) return MulPoint(u2, &key_multiples_[vector * kPointMultiples]);
    steps_.clear();
    AppendKeyStepsVartime(vector, u2);
    const Xyzz multiple = WalkCombVartime(ShapeOf(layout_), steps_);
    if (!AnyVartime(IsZero(multiple.zz))) return multiple;
    const Affine keys = Keys(vector);
    return MulPoint(u2, PointMultiples({&keys, 1}).data());
  }

  // u1*G + u2*Q.
  Xyzz SumVartime(size_t vector, const Words& u1, const Words& u2, size_t spread) {
    Xyzz start;
    if (doubles()) start = KeyMultipleVartime(vector, u2);
    steps_.clear();
    AppendStepsVartime(u1, GeneratorTables(), kGeneratorShape, steps_);
    std::span<const Step> rest = steps_;
    if (!doubles()) {
      AppendKeyStepsVartime(vector, u2);
      start = ToXyzz(steps_[0].LoadVartime());
      rest = std::span(steps_).subspan(1);
    }
    const Xyzz sum = spread > 1 ? WalkSpreadVartime(steps_, spread) : WalkVartime(start, rest);
    return AnyVartime(IsZero(sum.zz)) ? WalkCompleteVartime(start, rest) : sum;
  }

  const TableLayout layout_;
  size_t last_spread_;
  std::vector<VerifyJob*> lanes_;
  std::vector<Affine> key_multiples_;
  std::vector<Step> steps_;
};

inline void VerifyVartime(TableLayout layout, std::span<VerifyJob> jobs) {
  // Without tables, each vector needs 16 multiples of its keys in the cache.
  InChunks(jobs, kLanes * (layout.window > 0 ? 128 : 32),
           [&](std::span<VerifyJob> chunk) { Verification(layout, chunk).RunVartime(); });
}
