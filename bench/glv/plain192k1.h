// secp192k1 without its endomorphism.
#pragma once

#include "crypto/curves/prime/secp192k1.h"

namespace pathseal::crypto {

struct Plain192k1Parameters : Secp192k1Parameters {
  static constexpr std::string_view kName = "secp192k1 without GLV";
  static constexpr Glv kGlv = {};
};

}  // namespace pathseal::crypto
