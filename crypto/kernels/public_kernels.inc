// The kernels whose inputs are all public.

// The group has prime order, so every point of the curve is in it.
inline bool ContainsVartime(const Point& point) {
  return AnyVartime(
      IsZero(Square(Enter<Fp>(Splat(point.y))) - CurveEquation(Enter<Fp>(Splat(point.x)))));
}

inline bool DecompressVartime(bool y_is_odd, Point& point) {
  point.y = LaneOf(Leave(SquareRootCandidate(CurveEquation(Enter<Fp>(Splat(point.x))))), 0);
  // y is never 0 on a curve of odd order, so p - y is in range and has the other parity.
  if (point.y[0] % 2 != y_is_odd) point.y = Difference(Parameters::kP, point.y);
  return ContainsVartime(point);
}

inline void BuildTablesVartime(int window, std::span<const TableJob> jobs) {
  BuildTables(window, Spacing::kOdd, jobs);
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

// Verifies jobs that share a window, and few enough to share one inversion of every s.
class Verification {
 public:
  Verification(int window, std::span<VerifyJob> jobs) : window_(window) {
    // The last vector gives its spare lanes to the jobs that it has.
    const size_t rest = jobs.size() % kLanes;
    last_spread_ = rest > 0 && window > 0 ? kLanes / std::bit_ceil(rest) : 1;
    lanes_.reserve(jobs.size() + kLanes);
    for (size_t i = 0; i < jobs.size(); ++i) {
      lanes_.insert(lanes_.end(), i < jobs.size() - rest ? 1 : last_spread_, &jobs[i]);
    }
    steps_.reserve(ShapeOf(kGeneratorWindow).rows + (window > 0 ? ShapeOf(window).rows : 0));
  }

  void RunVartime() {
    const size_t vectors = VectorsFor(lanes_.size());
    std::vector<Fn> inverses(vectors);
    for (size_t v = 0; v < vectors; ++v) inverses[v] = Enter<Fn>(Read(v, &VerifyJob::s));
    InvertAll<Fn>(inverses);
    if (window_ == 0) MakeKeyMultiples(vectors);

    for (size_t v = 0; v < vectors; ++v) {
      // A plain integer times one in Montgomery form is plain.
      const Words r = Read(v, &VerifyJob::r);
      const Words u1 = ToWords(Fn::FromWords(Read(v, &VerifyJob::e)) * inverses[v]);
      const Words u2 = ToWords(Fn::FromWords(r) * inverses[v]);
      const Xyzz sum = SumVartime(v, u1, u2, v + 1 == vectors ? last_spread_ : 1);
      const auto valid = Split(HasAbscissaVartime(sum, r).bits);
      for (size_t lane = 0; lane < kLanes; ++lane)
        ItemAt(lanes(), v, lane)->valid = valid[lane] != 0;
    }
  }

 private:
  std::span<VerifyJob* const> lanes() const { return lanes_; }

  Words Read(size_t vector, Integer VerifyJob::* field) const {
    return Gather(lanes(), vector, [&](const VerifyJob* job) { return (job->*field).data(); });
  }

  void MakeKeyMultiples(size_t vectors) {
    std::vector<Affine> keys(vectors);
    for (size_t v = 0; v < vectors; ++v)
      keys[v] = GatherPoints(lanes(), v, [](const VerifyJob* job) { return job->key; });
    key_multiples_ = PointMultiples(keys);
  }

  // u1*G + u2*Q.
  Xyzz SumVartime(size_t vector, const Words& u1, const Words& u2, size_t spread) {
    steps_.clear();
    AppendStepsVartime(u1, GeneratorTables(), kGeneratorWindow, steps_);
    if (window_ > 0) {
      Rows tables;
      for (size_t lane = 0; lane < kLanes; ++lane)
        tables[lane] = ItemAt(lanes(), vector, lane)->table;
      AppendStepsVartime(u2, tables, window_, steps_);
    }
    const std::span<const Step> rest = std::span(steps_).subspan(window_ > 0 ? 1 : 0);
    const Xyzz start = window_ > 0 ? ToXyzz(steps_[0].LoadVartime())
                                   : MulPoint(u2, &key_multiples_[vector * kPointMultiples]);
    const Xyzz sum = spread > 1 ? WalkSpreadVartime(steps_, spread) : WalkVartime(start, rest);
    return AnyVartime(IsZero(sum.zz)) ? WalkCompleteVartime(start, rest) : sum;
  }

  const int window_;
  size_t last_spread_;
  std::vector<VerifyJob*> lanes_;
  std::vector<Affine> key_multiples_;
  std::vector<Step> steps_;
};

inline void VerifyVartime(int window, std::span<VerifyJob> jobs) {
  // Without tables, each vector needs 16 multiples of its keys in the cache.
  InChunks(jobs, kLanes * (window > 0 ? 128 : 32),
           [&](std::span<VerifyJob> chunk) { Verification(window, chunk).RunVartime(); });
}
