// NIST P-384 (SP 800-186, section 3.2.1.4).
#pragma once

#include "crypto/curves/parameters.h"

namespace pathseal::crypto {

struct P384Parameters : PrimeParameters {
  static constexpr std::string_view kName = "P-384";
  static constexpr std::string_view kAliases[] = {"secp384r1"};
  static constexpr std::string_view kOid = "1.3.132.0.34";

  static constexpr Integer kP = FromHex(
      "ffffffffffffffffffffffffffffffffffffffffffffffff"
      "fffffffffffffffeffffffff0000000000000000ffffffff");
  static constexpr int kA = -3;
  static constexpr Integer kB = FromHex(
      "b3312fa7e23ee7e4988e056be3f82d19181d9c6efe814112"
      "0314088f5013875ac656398d8a2ed19d2a85c8edd3ec2aef");
  static constexpr Integer kGx = FromHex(
      "aa87ca22be8b05378eb1c71ef320ad746e1d3b628ba79b98"
      "59f741e082542a385502f25dbf55296c3a545e3872760ab7");
  static constexpr Integer kGy = FromHex(
      "3617de4a96262c6f5d9e98bf9292dc29f8f41dbd289a147c"
      "e9da3113b5f0b8c00a60b1ce1d7e819d7a431d7c90ea0e5f");
  static constexpr Integer kN = FromHex(
      "ffffffffffffffffffffffffffffffffffffffffffffffff"
      "c7634d81f4372ddf581a0db248b0a77aecec196accc52973");
};

}  // namespace pathseal::crypto
