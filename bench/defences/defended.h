// secp256k1 under another name, so that these kernels do not clash with the library's.
#pragma once

#include "crypto/curves/prime/secp256k1.h"

namespace pathseal::crypto {

struct DefendedParameters : Secp256k1Parameters {};

}  // namespace pathseal::crypto
