// The kernels of a binary curve that only one lane can run, since they follow a scalar's own digits
// or look a field element up in tables.
//
// Needs: curve.inc with one lane; EvenBits and KeepApart (field/binary/portable.inc or pclmul.inc).
// Defines: MultiplyVartime, Multiplier, kCanHalve, the names of the files that it includes, and
//   kTable, the back end's KernelTable.

// clang-format off: each file builds on those before it.
#include "crypto/field/binary/linear_maps.inc"
#include "crypto/group/binary/membership.inc"
#include "crypto/group/naf.inc"
#include "crypto/group/binary/signed_digits.inc"
#include "crypto/group/binary/halving.inc"
#include "crypto/group/binary/tau.inc"
// clang-format on

constexpr size_t kNafWidth = kIsKoblitz && kWords <= 5 ? 4 : 5;
constexpr bool kCanHalve = Parameters::kCofactor == 2;

// k*p for a public k, or infinity after an exceptional addition. In fields of three words (163
// bits), products are so quick that neither halving nor doubling beats the ladder.
template <class P = Parameters>
Projective FastestVartime(const Coordinates& p, const Words& k) {
  if constexpr (kIsKoblitz) {
    return MulByTauVartime<P>(p, k, kNafWidth);
  } else {
    return kCanHalve && kWords > 3 ? MulByHalvingVartime(p, k, kNafWidth) : Ladder(p, k);
  }
}

inline Projective MultiplyVartime(const Coordinates& p, const Words& k) {
  return FastestVartime(p, k);
}

// clang-format off: each file builds on those before it.
#include "crypto/kernels/binary/multiplier.inc"
#include "crypto/kernels/kernels.inc"
// clang-format on

// One of two points that add up to a verification's u1*G + u2*Q. Each has a part of u2's digits.
// Share 0 takes u1*G too, since the other has to wait for a thread to wake.
template <class P = Parameters>
Share ShareVartime(const VerifyJob& job, size_t which) {
  const Fn inverse = Invert(Enter<Fn>(Splat(job.divisor)));
  const Words u2 = ToWords(Fn::FromWords(Splat(job.q)) * inverse);
  const Coordinates key = InEveryLane(*job.key);
  Projective sum;
  if constexpr (kIsKoblitz) {
    sum = TauShareVartime<P>(key, u2, kNafWidth, which);
  } else {
    sum = HalvingShareVartime(key, u2, kNafWidth, which);
  }
  if (which == 0) {
    std::vector<Step> steps;
    GeneratorTable::For(1).AddStepsVartime(ToWords(Fn::FromWords(Splat(job.g)) * inverse), steps);
    sum = WalkVartime(sum, steps);
  }
  return {LaneOf(Leave(sum.x), 0), LaneOf(Leave(sum.lambda), 0), LaneOf(Leave(sum.z), 0)};
}

inline void JoinVartime(const std::array<Share, 2>& shares, VerifyJob& job) {
  const auto point = [](const Share& s) {
    return Projective{Enter<Fp>(Splat(s[0])), Enter<Fp>(Splat(s[1])), Enter<Fp>(Splat(s[2]))};
  };
  const Projective sum = Add(point(shares[0]), point(shares[1]));
  // An exception anywhere leaves infinity. VerifyVartime, which handles those, then starts over.
  if (AnyVartime(IsInfinity(sum))) return VerifyVartime({}, {&job, 1});
  job.valid = AnyVartime(HasAbscissaVartime(sum, Splat(job.x)));
}

constexpr KernelTable kTable = KernelsWith({
    .membership_vartime = MembershipVartime,
    .decompress_vartime = DecompressVartime,
    .verify_vartime = VerifyVartime,
    .share_vartime = kIsKoblitz || kCanHalve ? ShareVartime<> : nullptr,
    .join_vartime = JoinVartime,
});
