// The kernels of a binary curve in eight lanes. kOneLane takes over what lanes cannot do, or not as
// fast: checking and decompressing points, and lone verifications on Koblitz curves.
//
// Needs: curve.inc with eight lanes; MultiplyEvenLimbs; kOneLane, which returns the KernelTable of
//   a back end with one lane.
// Defines: MultiplyVartime, Multiplier, the names of kernels.inc, and kTable, the back end's
//   KernelTable.

#include "crypto/group/binary/spread_ladder.inc"

// Up to so many multiplications are faster one by one than side by side.
constexpr size_t kMostAlone = 2;

// How many jobs at the end of a batch to take one by one.
constexpr size_t AloneOf(size_t jobs) { return jobs % kLanes <= kMostAlone ? jobs % kLanes : 0; }

// Lanes cannot each skip their own zero digits, so public scalars take the ladder too. Spare lanes
// repeat the last job, so a lone job shows as eight equal lanes, and takes the spread ladder.
inline Projective MultiplyVartime(const Coordinates& p, const Words& k) {
  Word differs{};
  for (const Words& words : {k, ToWords(p.x), ToWords(p.y)}) {
    for (const Word word : words) differs |= word ^ word[0];
  }
  return AnyVartime(~Equal(differs, Word{})) ? Ladder(p, k) : SpreadLadder(p, k);
}

// clang-format off: each file builds on those before it.
#include "crypto/kernels/binary/multiplier.inc"
#include "crypto/kernels/kernels.inc"
// clang-format on

inline void VerifyInLanesVartime(TableLayout layout, std::span<VerifyJob> jobs) {
  const size_t alone = layout.window == 0 ? AloneOf(jobs.size()) : 0;
  VerifyVartime(layout, jobs.first(jobs.size() - alone));
  for (VerifyJob& job : jobs.last(alone))
    (kIsKoblitz ? kOneLane().verify_vartime : VerifyVartime)(layout, {&job, 1});
}

inline void EcdhInLanes(std::span<const EcdhJob> jobs) {
  const size_t alone = AloneOf(jobs.size());
  EcdhKernel(jobs.first(jobs.size() - alone));
  for (const EcdhJob& job : jobs.last(alone)) {
    const Projective product = SpreadLadder(InEveryLane(*job.peer), Splat(*job.d));
    *job.x = LaneOf(Leave(product.x * Invert(product.z)), 0);
  }
}

constexpr KernelTable kTable = KernelsWith({
    .membership_vartime = [](const Point& point) { return kOneLane().membership_vartime(point); },
    .decompress_vartime = [](bool y_bit,
                             Point& point) { return kOneLane().decompress_vartime(y_bit, point); },
    .verify_vartime = VerifyInLanesVartime,
    .ecdh = EcdhInLanes,
});
