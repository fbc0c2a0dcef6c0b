#include "crypto/curves/curve.h"
#include "crypto/kernels/this_curve.h"

namespace pathseal::crypto {
namespace {

[[maybe_unused]] Integer InField(const Integer& a) { return a; }
[[maybe_unused]] Integer InField(int a) {
  return a == 0 ? Integer{} : Difference(Parameters::kP, {static_cast<uint64_t>(-a)});
}

}  // namespace

template <>
const Curve& CurveOf<Parameters>() {
  static const Curve curve = {
      .name = Parameters::kName,
      .aliases = Parameters::kAliases,
      .oid = Parameters::kOid,
      .scheme = Parameters::kScheme,
      .always_low_s = Parameters::kAlwaysLowS,
      .p = Parameters::kP,
      .terms = Parameters::kTerms,
      .a = InField(Parameters::kA),
      .b = Parameters::kB,
      .generator = {Parameters::kGx, Parameters::kGy},
      .n = Parameters::kN,
      .cofactor = Parameters::kCofactor,
      .field_bits = kFieldBitsOf<Parameters>,
      .order_bits = BitLengthVartime(Parameters::kN),
      .parts = kPartsOf<Parameters>,
      .part_bits = kPartBitsOf<Parameters>,
      .kernel_tables = {&PortableKernels<Parameters>(), &ScalarKernels<Parameters>(),
                        &Avx2Kernels<Parameters>(), &VectorKernels<Parameters>()},
  };
  return curve;
}

}  // namespace pathseal::crypto
