// What a family of curves must offer to the tables and kernels that all curves share.
//
// Needs: Fp, and a group law (prime/weierstrass.inc or binary/lambda.inc).
// Defines: the concepts GroupLaw, CheapAffineSums and PointMultiplier. It asserts GroupLaw.

// A group law has five forms of a point, each with one point in each lane:
//
//   Coordinates  (x, y), as the standards encode it. Never infinity.
//   Affine       Two elements, x first, as a table stores them. Never infinity.
//   Addend       An Affine, and a mask of the lanes in which to negate it.
//   ForDoubling  Projective, with a denominator z. Infinity is any value with z = 0.
//   ForAdding    The same, in the form that is cheapest to add to.
//
// Every operation is constant-time, and points and masks may be secret. Counts and sizes are
// public. The types cannot express the following, on which all callers rely:
//
// 1. Points lie in the group of odd prime order n. Nothing here checks that.
// 2. Doubling has no exception, and infinity stays infinity.
// 3. An addition is exceptional if its operands are equal or opposite, or if one is infinity. Add
//    then gives z = 0, although the true sum may be finite. In every other case it gives the true
//    sum, and z is not 0.
// 4. So z = 0 survives all later additions and doublings, and one test at the end finds an
//    exception anywhere in a sum. Public sums are then redone with complete formulas. Secret sums
//    may not branch, so they prove that no exception reaches their result.
template <class Coordinates, class Affine, class Addend, class ForDoubling, class ForAdding>
concept GroupLaw = requires(Coordinates plain, Affine affine, Addend addend, ForDoubling doubling,
                            ForAdding sum, std::span<const ForAdding> sums, Fp element, Mask mask) {
  Coordinates{.x = element, .y = element};
  Affine{element, element};
  requires sizeof(Affine) == 2 * sizeof(Fp);
  Addend{.point = affine, .negative = mask};

  // Costs an inversion on a binary curve.
  { FromCoordinates(plain) } -> std::same_as<Affine>;
  { ToCoordinates(affine) } -> std::same_as<Coordinates>;
  { ToDoubling(addend) } -> std::same_as<ForDoubling>;
  { ToAdding(addend) } -> std::same_as<ForAdding>;
  { ToAdding(doubling) } -> std::same_as<ForAdding>;
  // One inversion serves all the points, so one infinity spoils others. Needs at least one point.
  { ToAffine(sums) } -> std::same_as<SecretVector<Affine>>;

  // Double(p, times) multiplies p by 2^times, in place.
  Double(doubling, size_t{});
  // Add(p, q, sum) sets sum = p + q, but see 3. `sum` may be p.
  Add(sum, addend, sum);
  Add(doubling, addend, doubling);
  { Add(sum, sum) } -> std::same_as<ForAdding>;
  { Opposite(sum) } -> std::same_as<ForAdding>;

  // Where z = 0: true infinity, or the mark of an exception.
  { IsInfinity(sum) } -> std::same_as<Mask>;
  // For a result of Add, where its operands were equal. Meaningless if either was infinity.
  { WasDoubling(sum) } -> std::same_as<Mask>;
  // Where the affine x is that element, without an inversion. Meaningless for infinity.
  { HasAbscissa(sum, element) } -> std::same_as<Mask>;

  // Affine sums come in two steps, so that many can share one inversion: take the denominator (the
  // "run"), invert it, and finish. A chord's points must be neither equal nor opposite, or its run
  // is 0. Nothing marks that exception, so the caller must rule it out.
  { ChordRun(affine, affine) } -> std::convertible_to<Fp>;
  { AddAffine(affine, affine, element) } -> std::same_as<Affine>;
  { TangentRun(affine) } -> std::same_as<Fp>;
  { DoubleAffine(affine, element) } -> std::same_as<Affine>;

  // Lane by lane, as for a field's elements.
  { Select(mask, affine, affine) } -> std::same_as<Affine>;
  { Select(mask, doubling, doubling) } -> std::same_as<ForDoubling>;
  { Select(mask, sum, sum) } -> std::same_as<ForAdding>;
  { Permute(sum, Word{}) } -> std::same_as<ForAdding>;
};
static_assert(GroupLaw<Coordinates, Affine, Addend, ForDoubling, ForAdding>);

// A law may offer this if an affine sum, with its share of an inversion, is cheaper than a
// projective one. AddAffine(p, q, inverse) adds q to p in place; the run ignores both signs.
template <class Addend>
concept CheapAffineSums =
    requires(Addend addend, Fp element) { AddAffine(addend, addend, element); };

// Multiplies points that have no table. It is made from some vectors of public points, and each
// call multiplies one of those vectors by scalars in [1, n-1]. The result is exact in every lane.
template <class M>
concept PointMultiplier =
    requires(std::span<const Coordinates> points, const M multiplier, size_t vector, Words k) {
      M(points);
      { multiplier.Times(vector, k) } -> std::same_as<ForAdding>;         // k may be secret.
      { multiplier.TimesVartime(vector, k) } -> std::same_as<ForAdding>;  // Leaks k.
    };
