// NIST P-192 (FIPS 186-4, section D.1.2.1).
#pragma once

#include "crypto/curves/parameters.h"

namespace pathseal::crypto {

struct P192Parameters : PrimeParameters {
  static constexpr std::string_view kName = "P-192";
  static constexpr std::string_view kAliases[] = {"secp192r1", "prime192v1"};
  static constexpr std::string_view kOid = "1.2.840.10045.3.1.1";

  static constexpr Integer kP = FromHex("fffffffffffffffffffffffffffffffeffffffffffffffff");
  static constexpr int kA = -3;
  static constexpr Integer kB = FromHex("64210519e59c80e70fa7e9ab72243049feb8deecc146b9b1");
  static constexpr Integer kGx = FromHex("188da80eb03090f67cbf20eb43a18800f4ff0afd82ff1012");
  static constexpr Integer kGy = FromHex("7192b95ffc8da78631011ed6b24cdd573f977a11e794811");
  static constexpr Integer kN = FromHex("ffffffffffffffffffffffff99def836146bc9b1b4d22831");
};

}  // namespace pathseal::crypto
