// NIST P-521 (SP 800-186, section 3.2.1.5).
#pragma once

#include "crypto/curves/parameters.h"

namespace pathseal::crypto {

struct P521Parameters : PrimeParameters {
  static constexpr std::string_view kName = "P-521";
  static constexpr std::string_view kAliases[] = {"secp521r1"};
  static constexpr std::string_view kOid = "1.3.132.0.35";

  static constexpr Integer kP = FromHex(
      "1ffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff"
      "ffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff");
  static constexpr int kA = -3;
  static constexpr Integer kB = FromHex(
      "51953eb9618e1c9a1f929a21a0b68540eea2da725b99b315f3b8b489918ef109e"
      "156193951ec7e937b1652c0bd3bb1bf073573df883d2c34f1ef451fd46b503f00");
  static constexpr Integer kGx = FromHex(
      "c6858e06b70404e9cd9e3ecb662395b4429c648139053fb521f828af606b4d3db"
      "aa14b5e77efe75928fe1dc127a2ffa8de3348b3c1856a429bf97e7e31c2e5bd66");
  static constexpr Integer kGy = FromHex(
      "11839296a789a3bc0045c8a5fb42c7d1bd998f54449579b446817afbd17273e66"
      "2c97ee72995ef42640c550b9013fad0761353c7086a272c24088be94769fd16650");
  static constexpr Integer kN = FromHex(
      "1ffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff"
      "fa51868783bf2f966b7fcc0148f709a5d03bb5c9b8899c47aebb6fb71e91386409");
};

}  // namespace pathseal::crypto
