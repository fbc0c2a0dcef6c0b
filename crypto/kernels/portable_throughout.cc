// For builds under a sanitizer, which compile only the sample curves for every back end.
#include "crypto/kernels/table.h"
#include "crypto/kernels/this_curve.h"

namespace pathseal::crypto {

template <>
const KernelTable& ScalarKernels<Parameters>() {
  return PortableKernels<Parameters>();
}

template <>
const KernelTable& Avx2Kernels<Parameters>() {
  return PortableKernels<Parameters>();
}

template <>
const KernelTable& VectorKernels<Parameters>() {
  return PortableKernels<Parameters>();
}

}  // namespace pathseal::crypto
