// NIST P-224 (SP 800-186, section 3.2.1.2).
#pragma once

#include "crypto/curves/parameters.h"

namespace pathseal::crypto {

struct P224Parameters : PrimeParameters {
  static constexpr std::string_view kName = "P-224";
  static constexpr std::string_view kAliases[] = {"secp224r1"};
  static constexpr std::string_view kOid = "1.3.132.0.33";

  static constexpr Integer kP = FromHex("ffffffffffffffffffffffffffffffff000000000000000000000001");
  static constexpr int kA = -3;
  static constexpr Integer kB = FromHex("b4050a850c04b3abf54132565044b0b7d7bfd8ba270b39432355ffb4");
  static constexpr Integer kGx =
      FromHex("b70e0cbd6bb4bf7f321390b94a03c1d356c21122343280d6115c1d21");
  static constexpr Integer kGy =
      FromHex("bd376388b5f723fb4c22dfe6cd4375a05a07476444d5819985007e34");
  static constexpr Integer kN = FromHex("ffffffffffffffffffffffffffff16a2e0b8f03e13dd29455c5c2a3d");
};

}  // namespace pathseal::crypto
