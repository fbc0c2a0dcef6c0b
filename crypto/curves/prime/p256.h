// NIST P-256 (SP 800-186, section 3.2.1.3).
#pragma once

#include "crypto/curves/parameters.h"

namespace pathseal::crypto {

struct P256Parameters : PrimeParameters {
  static constexpr std::string_view kName = "P-256";
  static constexpr std::string_view kAliases[] = {"secp256r1", "prime256v1"};
  static constexpr std::string_view kOid = "1.2.840.10045.3.1.7";

  static constexpr Integer kP =
      FromHex("ffffffff00000001000000000000000000000000ffffffffffffffffffffffff");
  static constexpr int kA = -3;
  static constexpr Integer kB =
      FromHex("5ac635d8aa3a93e7b3ebbd55769886bc651d06b0cc53b0f63bce3c3e27d2604b");
  static constexpr Integer kGx =
      FromHex("6b17d1f2e12c4247f8bce6e563a440f277037d812deb33a0f4a13945d898c296");
  static constexpr Integer kGy =
      FromHex("4fe342e2fe1a7f9b8ee7eb4a7c0f9e162bce33576b315ececbb6406837bf51f5");
  static constexpr Integer kN =
      FromHex("ffffffff00000000ffffffffffffffffbce6faada7179e84f3b9cac2fc632551");
};

}  // namespace pathseal::crypto
