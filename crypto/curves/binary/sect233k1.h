// sect233k1 (SEC 2, section 3).
#pragma once

#include "crypto/curves/parameters.h"

namespace pathseal::crypto {

struct Sect233k1Parameters : BinaryParameters<233, 74> {
  static constexpr std::string_view kName = "sect233k1";
  static constexpr std::string_view kAliases[] = {"K-233"};
  static constexpr std::string_view kOid = "1.3.132.0.26";

  static constexpr Integer kA = FromHex("0");
  static constexpr Integer kB = FromHex("1");
  static constexpr Integer kGx =
      FromHex("17232ba853a7e731af129f22ff4149563a419c26bf50a4c9d6eefad6126");
  static constexpr Integer kGy =
      FromHex("1db537dece819b7f70f555a67c427a8cd9bf18aeb9b56e0c11056fae6a3");
  static constexpr Integer kN =
      FromHex("8000000000000000000000000000069d5bb915bcd46efb1ad5f173abdf");
  static constexpr uint64_t kCofactor = 4;
};

}  // namespace pathseal::crypto
