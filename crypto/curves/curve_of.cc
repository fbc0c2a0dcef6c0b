#include "crypto/curves/curve.h"
#include "crypto/kernels/this_curve.h"

namespace pathseal::crypto {

template <>
const Curve& CurveOf<Parameters>() {
  static const Curve curve = {
      .name = Parameters::kName,
      .aliases = Parameters::kAliases,
      .oid = Parameters::kOid,
      .scheme = Parameters::kScheme,
      .always_low_s = Parameters::kAlwaysLowS,
      .p = Parameters::kP,
      .a = ReduceOnce(Difference(Parameters::kP, {-Parameters::kA}), Parameters::kP),
      .b = Parameters::kB,
      .generator = {Parameters::kGx, Parameters::kGy},
      .n = Parameters::kN,
      .field_bits = BitLengthVartime(Parameters::kP),
      .order_bits = BitLengthVartime(Parameters::kN),
      .parts = kPartsOf<Parameters>,
      .part_bits = kPartBitsOf<Parameters>,
      .kernel_tables = {&PortableKernels<Parameters>(), &ScalarKernels<Parameters>(),
                        &Avx2Kernels<Parameters>(), &VectorKernels<Parameters>()},
  };
  return curve;
}

}  // namespace pathseal::crypto
