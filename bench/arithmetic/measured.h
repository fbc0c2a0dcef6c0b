// P-256 under another name, so that these kernels do not clash with the library's.
#pragma once

#include "crypto/curves/prime/p256.h"

namespace pathseal::crypto {

struct MeasuredParameters : P256Parameters {};

}  // namespace pathseal::crypto
