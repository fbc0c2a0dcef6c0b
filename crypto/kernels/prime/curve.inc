// A prime curve above its field's representation, the same on every back end.
//
// Needs: words.inc, and Field<m> (saturated.inc or unsaturated.inc).
// Defines: Fp, the names of the files below, and kTable, the back end's KernelTable.

using Fp = Field<Parameters::kP>;

// clang-format off: each file builds on those before it.
#include "crypto/field/field.inc"
static_assert(PrimeField<Fp>);
#include "crypto/field/square_root.inc"
#include "crypto/group/prime/weierstrass.inc"
#include "crypto/group/contract.inc"
#include "crypto/group/prime/membership.inc"
#include "crypto/group/split.inc"
#include "crypto/group/tables.inc"
#include "crypto/group/sums.inc"
#include "crypto/group/fixed_base.inc"
#include "crypto/group/prime/windows.inc"
#include "crypto/kernels/kernels.inc"
// clang-format on

constexpr KernelTable kTable = KernelsWith({
    .membership_vartime = MembershipVartime,
    .decompress_vartime = DecompressVartime,
    .verify_vartime = VerifyVartime,
});
