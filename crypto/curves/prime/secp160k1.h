// secp160k1 (SEC 2, version 1, section 2.4.1).
#pragma once

#include "crypto/curves/parameters.h"

namespace pathseal::crypto {

struct Secp160k1Parameters : PrimeParameters {
  static constexpr std::string_view kName = "secp160k1";
  static constexpr std::string_view kOid = "1.3.132.0.9";

  static constexpr Integer kP = FromHex("fffffffffffffffffffffffffffffffeffffac73");
  static constexpr int kA = 0;
  static constexpr Integer kB = FromHex("7");
  static constexpr Integer kGx = FromHex("3b4c382ce37aa192a4019e763036f4f5dd4d7ebb");
  static constexpr Integer kGy = FromHex("938cf935318fdced6bc28286531733c3f03c4fee");
  static constexpr Integer kN = FromHex("100000000000000000001b8fa16dfab9aca16b6b3");

  static constexpr Glv kGlv = {
      .beta = FromHex("645b7345a143464942cc46d7cf4d5d1e1e6cbb68"),
      .a = FromHex("127971af8721782ecffa3"),
      .b = FromHex("96341f1138933bc2f505"),
  };
};

}  // namespace pathseal::crypto
