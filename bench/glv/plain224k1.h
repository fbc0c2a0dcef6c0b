// secp224k1 without its endomorphism.
#pragma once

#include "crypto/curves/prime/secp224k1.h"

namespace pathseal::crypto {

struct Plain224k1Parameters : Secp224k1Parameters {
  static constexpr std::string_view kName = "secp224k1 without GLV";
  static constexpr Glv kGlv = {};
};

}  // namespace pathseal::crypto
