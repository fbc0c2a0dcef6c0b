// secp256k1 (SEC 2, section 2.4.1).
#pragma once

#include "crypto/curves/parameters.h"

namespace pathseal::crypto {

struct Secp256k1Parameters : PrimeParameters {
  static constexpr std::string_view kName = "secp256k1";
  static constexpr std::string_view kOid = "1.3.132.0.10";

  static constexpr Integer kP =
      FromHex("fffffffffffffffffffffffffffffffffffffffffffffffffffffffefffffc2f");
  static constexpr int kA = 0;
  static constexpr Integer kB = FromHex("7");
  static constexpr Integer kGx =
      FromHex("79be667ef9dcbbac55a06295ce870b07029bfcdb2dce28d959f2815b16f81798");
  static constexpr Integer kGy =
      FromHex("483ada7726a3c4655da4fbfc0e1108a8fd17b448a68554199c47d08ffb10d4b8");
  static constexpr Integer kN =
      FromHex("fffffffffffffffffffffffffffffffebaaedce6af48a03bbfd25e8cd0364141");

  static constexpr Glv kGlv = {
      .beta = FromHex("7ae96a2b657c07106e64479eac3434e99cf0497512f58995c1396c28719501ee"),
      .a = FromHex("114ca50f7a8e2f3f657c1108d9d44cfd8"),
      .b = FromHex("3086d221a7d46bcde86c90e49284eb15"),
  };
  static constexpr bool kAlwaysLowS = true;  // As Bitcoin and libsecp256k1 demand.
};

}  // namespace pathseal::crypto
