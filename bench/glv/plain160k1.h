// secp160k1 without its endomorphism.
#pragma once

#include "crypto/curves/prime/secp160k1.h"

namespace pathseal::crypto {

struct Plain160k1Parameters : Secp160k1Parameters {
  static constexpr std::string_view kName = "secp160k1 without GLV";
  static constexpr Glv kGlv = {};
};

}  // namespace pathseal::crypto
