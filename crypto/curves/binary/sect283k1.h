// sect283k1 (SEC 2, section 3).
#pragma once

#include "crypto/curves/parameters.h"

namespace pathseal::crypto {

struct Sect283k1Parameters : BinaryParameters<283, 5, 7, 12> {
  static constexpr std::string_view kName = "sect283k1";
  static constexpr std::string_view kAliases[] = {"K-283"};
  static constexpr std::string_view kOid = "1.3.132.0.16";

  static constexpr Integer kA = FromHex("0");
  static constexpr Integer kB = FromHex("1");
  static constexpr Integer kGx =
      FromHex("503213f78ca44883f1a3b8162f188e553cd265f23c1567a16876913b0c2ac2458492836");
  static constexpr Integer kGy =
      FromHex("1ccda380f1c9e318d90f95d07e5426fe87e45c0e8184698e45962364e34116177dd2259");
  static constexpr Integer kN =
      FromHex("1ffffffffffffffffffffffffffffffffffe9ae2ed07577265dff7f94451e061e163c61");
  static constexpr uint64_t kCofactor = 4;
};

}  // namespace pathseal::crypto
