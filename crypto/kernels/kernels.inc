// The kernels that all curves share.
//
// Needs: a GroupLaw and a PointMultiplier called Multiplier (group/contract.inc); split.inc,
//   tables.inc, sums.inc and fixed_base.inc.
// Defines: KernelsWith, and the names of the five files below.

static_assert(PointMultiplier<Multiplier>);

// clang-format off: each file builds on those before it.
#include "crypto/group/table_walk.inc"
#include "crypto/group/generator_table.inc"
#include "crypto/group/combs.inc"
#include "crypto/kernels/public_kernels.inc"
#include "crypto/kernels/secret_kernels.inc"
// clang-format on

// Completes the entries that a family of curves chooses for itself.
consteval KernelTable KernelsWith([[maybe_unused]] KernelTable own) {
#if __has_feature(memory_sanitizer)
  own = {.ecdh = own.ecdh};  // It watches only secrets, and the rest is slow to compile.
#else
  own.build_tables_vartime = BuildTablesVartime;
#endif
  own.mul_base = MulBaseKernel;
  own.make_nonces = MakeNoncesKernel;
  own.sign = SignKernel;
  if (own.ecdh == nullptr) own.ecdh = EcdhKernel;
  return own;
}
