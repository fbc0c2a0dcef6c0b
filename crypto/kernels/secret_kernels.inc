// The kernels that handle secrets. They are constant-time in scalars and results; the size of a
// batch and a peer's point are public. They wipe their heap; the caller wipes the stack.
//
// Needs: Multiplier, Fn, tables.inc and fixed_base.inc.
// Defines: MulBaseKernel, MakeNoncesKernel, SignKernel and EcdhKernel, for a KernelTable.

// The items that share an inversion: 32 vectors of them.
constexpr size_t kChunk = 32 * kLanes;

inline Words GatherScalars(std::span<const Integer> k, size_t vector) {
  return Gather(k, vector, [](const Integer& scalar) { return scalar.data(); });
}

// Calls store(i, value) for each of a batch's `count` items that lie in `vector`.
PATHSEAL_INLINE void Scatter(const Words& values, size_t vector, size_t count, auto store) {
  for (size_t i = vector * kLanes; i < std::min(count, (vector + 1) * kLanes); ++i)
    store(i, LaneOf(values, i % kLanes));
}

inline SecretVector<Affine> MulBaseAll(std::span<const Integer> k) {
  SecretVector<Words> scalars(VectorsFor(k.size()));
  for (size_t v = 0; v < scalars.size(); ++v) scalars[v] = GatherScalars(k, v);
  SecretVector<ForAdding> points(scalars.size());
  MulBase(scalars, points);
  return ToAffine(points);
}

inline void MulBaseKernel(std::span<const Integer> scalars, std::span<Point> points) {
  InChunks(scalars, kChunk, [&](std::span<const Integer> k) {
    Point* out = &points[k.data() - scalars.data()];
    const SecretVector<Affine> affine = MulBaseAll(k);
    for (size_t v = 0; v < affine.size(); ++v) {
      const Coordinates p = ToCoordinates(affine[v]);
      Scatter(Leave(p.x), v, k.size(), [&](size_t i, const Integer& x) { out[i].x = x; });
      Scatter(Leave(p.y), v, k.size(), [&](size_t i, const Integer& y) { out[i].y = y; });
    }
  });
}

inline void MakeNoncesKernel(std::span<const Integer> scalars, std::span<NonceValues> nonces) {
  InChunks(scalars, kChunk, [&](std::span<const Integer> k) {
    NonceValues* out = &nonces[k.data() - scalars.data()];
    const SecretVector<Affine> affine = MulBaseAll(k);
    SecretVector<Fn> inverses(affine.size());
    for (size_t v = 0; v < affine.size(); ++v) inverses[v] = Enter<Fn>(GatherScalars(k, v));
    InvertAll<Fn>(inverses);
    for (size_t v = 0; v < affine.size(); ++v) {
      Words x = Leave(affine[v].x);
      for (uint64_t i = 0; i < kMostWraps; ++i) {
        Words less;
        const Mask below_n = Subtract(x, Splat(Parameters::kN), less);
        x = Select(below_n, x, less);
      }
      Scatter(x, v, k.size(), [&](size_t i, const Integer& reduced) { out[i].x = reduced; });
      Scatter(Leave(inverses[v]), v, k.size(),
              [&](size_t i, const Integer& inverse) { out[i].scalar = inverse; });
    }
  });
}

// A Montgomery product divides by R. In each one here exactly one factor is in Montgomery form, so
// the result is a plain integer, and needs no conversion.
inline void SignKernel(const Integer& private_scalar, std::span<SignJob> jobs) {
  const Fn d = Enter<Fn>(Splat(private_scalar));
  for (size_t v = 0; v < VectorsFor(jobs.size()); ++v) {
    const auto addend =
        Fn::FromWords(Gather(jobs, v, [](SignJob& job) { return job.addend.data(); }));
    const auto r = Fn::FromWords(Gather(jobs, v, [](SignJob& job) { return job.r.data(); }));
    const Fn scale = Enter<Fn>(Gather(jobs, v, [](SignJob& job) { return job.scale->data(); }));
    Scatter(ToWords((r * d + addend) * scale), v, jobs.size(),
            [&](size_t i, const Integer& s) { jobs[i].s = s; });
  }
}

inline void EcdhKernel(std::span<const EcdhJob> all_jobs) {
  InChunks(all_jobs, kChunk, [](std::span<const EcdhJob> jobs) {
    std::vector<Coordinates> peers(VectorsFor(jobs.size()));
    for (size_t v = 0; v < peers.size(); ++v)
      peers[v] = GatherPoints(jobs, v, [](const EcdhJob& job) { return job.peer; });
    const Multiplier multiplier(peers);
    SecretVector<ForAdding> points(peers.size());
    for (size_t v = 0; v < peers.size(); ++v) {
      const Words d = Gather(jobs, v, [](const EcdhJob& job) { return job.d->data(); });
      points[v] = multiplier.Times(v, d);
    }
    const SecretVector<Affine> affine = ToAffine(points);
    for (size_t v = 0; v < affine.size(); ++v) {
      Scatter(Leave(affine[v].x), v, jobs.size(),
              [&](size_t i, const Integer& x) { *jobs[i].x = x; });
    }
  });
}
