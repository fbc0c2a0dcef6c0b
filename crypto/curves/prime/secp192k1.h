// secp192k1 (SEC 2, section 2.2.1).
#pragma once

#include "crypto/curves/parameters.h"

namespace pathseal::crypto {

struct Secp192k1Parameters : PrimeParameters {
  static constexpr std::string_view kName = "secp192k1";
  static constexpr std::string_view kOid = "1.3.132.0.31";

  static constexpr Integer kP = FromHex("fffffffffffffffffffffffffffffffffffffffeffffee37");
  static constexpr int kA = 0;
  static constexpr Integer kB = FromHex("3");
  static constexpr Integer kGx = FromHex("db4ff10ec057e9ae26b07d0280b7f4341da5d1b1eae06c7d");
  static constexpr Integer kGy = FromHex("9b2f2f6d9c5628a7844163d015be86344082aa88d95e2f9d");
  static constexpr Integer kN = FromHex("fffffffffffffffffffffffe26f2fc170f69466a74defd8d");

  static constexpr Glv kGlv = {
      .beta = FromHex("447a96e6c647963e2f7809feaab46947f34b0aa3ca0bba74"),
      .a = FromHex("12511cfe811d0f4e6bc688b4d"),
      .b = FromHex("b3fb3400dec5c4adceb8655c"),
  };
};

}  // namespace pathseal::crypto
