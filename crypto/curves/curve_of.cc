#include "crypto/curves/curve.h"
#include "crypto/kernels/this_curve.h"

namespace pathseal::crypto {

template <>
const Curve& CurveOf<Parameters>() {
  static const Curve curve = {
      .name = Parameters::kName,
      .aliases = Parameters::kAliases,
      .oid = Parameters::kOid,
      .p = Parameters::kP,
      .n = Parameters::kN,
      .field_bits = BitLengthVartime(Parameters::kP),
      .order_bits = BitLengthVartime(Parameters::kN),
      .kernel_tables = {&PortableKernels<Parameters>(), &ScalarKernels<Parameters>(),
                        &Avx2Kernels<Parameters>(), &VectorKernels<Parameters>()},
  };
  return curve;
}

}  // namespace pathseal::crypto
