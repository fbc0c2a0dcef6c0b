// A binary curve above its lanes and its field of scalars, the same on every back end.

// clang-format off: each file builds on those before it.
#include "crypto/field/binary/polynomials.inc"
#include "crypto/field/binary/element.inc"
static_assert(BinaryField<Fp>);
#include "crypto/group/binary/lambda.inc"
#include "crypto/group/contract.inc"
#include "crypto/group/split.inc"
#include "crypto/group/tables.inc"
#include "crypto/group/fixed_base.inc"
#include "crypto/group/binary/ladder.inc"
// clang-format on

constexpr bool kIsKoblitz = Parameters::kB == Integer{1};
