// Everything above the field's representation, the same on every back end.

// clang-format off: each file builds on those before it.
#include "crypto/field/field.inc"
#include "crypto/field/square_root.inc"
#include "crypto/group/weierstrass.inc"
#include "crypto/group/split.inc"
#include "crypto/group/tables.inc"
#include "crypto/group/secret_multiply.inc"
#include "crypto/group/table_walk.inc"
#include "crypto/group/combs.inc"
#include "crypto/kernels/public_kernels.inc"
#include "crypto/kernels/secret_kernels.inc"
// clang-format on

constexpr KernelTable kTable = {
    .contains_vartime = ContainsVartime,
    .decompress_vartime = DecompressVartime,
    .build_tables_vartime = BuildTablesVartime,
    .verify_vartime = VerifyVartime,
    .mul_base = MulBaseKernel,
    .make_nonces = MakeNoncesKernel,
    .sign = SignKernel,
    .ecdh = EcdhKernel,
};
