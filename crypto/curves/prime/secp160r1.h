// secp160r1 (SEC 2, version 1, section 2.4.2).
#pragma once

#include "crypto/curves/parameters.h"

namespace pathseal::crypto {

struct Secp160r1Parameters : PrimeParameters {
  static constexpr std::string_view kName = "secp160r1";
  static constexpr std::string_view kOid = "1.3.132.0.8";

  static constexpr Integer kP = FromHex("ffffffffffffffffffffffffffffffff7fffffff");
  static constexpr int kA = -3;
  static constexpr Integer kB = FromHex("1c97befc54bd7a8b65acf89f81d4d4adc565fa45");
  static constexpr Integer kGx = FromHex("4a96b5688ef573284664698968c38bb913cbfc82");
  static constexpr Integer kGy = FromHex("23a628553168947d59dcc912042351377ac5fb32");
  static constexpr Integer kN = FromHex("100000000000000000001f4c8f927aed3ca752257");
};

}  // namespace pathseal::crypto
