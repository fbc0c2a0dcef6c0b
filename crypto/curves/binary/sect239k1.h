// sect239k1 (SEC 2, section 3).
#pragma once

#include "crypto/curves/parameters.h"

namespace pathseal::crypto {

struct Sect239k1Parameters : BinaryParameters<239, 158> {
  static constexpr std::string_view kName = "sect239k1";
  static constexpr std::string_view kOid = "1.3.132.0.3";

  static constexpr Integer kA = FromHex("0");
  static constexpr Integer kB = FromHex("1");
  static constexpr Integer kGx =
      FromHex("29a0b6a887a983e9730988a68727a8b2d126c44cc2cc7b2a6555193035dc");
  static constexpr Integer kGy =
      FromHex("76310804f12e549bdb011c103089e73510acb275fc312a5dc6b76553f0ca");
  static constexpr Integer kN =
      FromHex("2000000000000000000000000000005a79fec67cb6e91f1c1da800e478a5");
  static constexpr uint64_t kCofactor = 4;
};

}  // namespace pathseal::crypto
