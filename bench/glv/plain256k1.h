// secp256k1 without its endomorphism.
#pragma once

#include "crypto/curves/prime/secp256k1.h"

namespace pathseal::crypto {

struct Plain256k1Parameters : Secp256k1Parameters {
  static constexpr std::string_view kName = "secp256k1 without GLV";
  static constexpr Glv kGlv = {};
};

}  // namespace pathseal::crypto
