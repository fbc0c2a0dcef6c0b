// A binary curve's field and group, the same on every back end. one_lane.inc or lanes.inc follows,
// and adds the kernels.
//
// Needs: words.inc; Field<m> for scalars (saturated.inc or unsaturated.inc); a CarrylessLimb (see
//   polynomials.inc).
// Defines: the names of the files below, and kIsKoblitz.

// clang-format off: each file builds on those before it.
#include "crypto/field/binary/polynomials.inc"
#include "crypto/field/binary/element.inc"
static_assert(BinaryField<Fp>);
#include "crypto/group/binary/lambda.inc"
#include "crypto/group/contract.inc"
#include "crypto/group/split.inc"
#include "crypto/group/tables.inc"
#include "crypto/group/sums.inc"
#include "crypto/group/fixed_base.inc"
#include "crypto/group/binary/ladder.inc"
// clang-format on

constexpr bool kIsKoblitz = Parameters::kB == Integer{1};
