// CURVE2251 (Taverne et al., section 3.3), with the generator that RELIC gives it. It has no OID.
#pragma once

#include "crypto/curves/parameters.h"

namespace pathseal::crypto {

struct Curve2251Parameters : BinaryParameters<251, 2, 4, 7> {
  static constexpr std::string_view kName = "CURVE2251";

  static constexpr Integer kA = FromHex("0");
  static constexpr Integer kB = FromHex("2387");
  static constexpr Integer kGx =
      FromHex("6ad0278d8686f4ba4250b2de565f0a373aa54d9a154abefacb90dc03501d57c");
  static constexpr Integer kGy =
      FromHex("50b1d29dad5616363249f477b05a1592ba16045be1a9f218180c5150abe8573");
  static constexpr Integer kN =
      FromHex("1fffffffffffffffffffffffffffffff3e3aa131a2e1a8200bef3b9abb767e1");
  static constexpr uint64_t kCofactor = 4;
};

}  // namespace pathseal::crypto
