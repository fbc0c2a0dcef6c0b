// sect233r1 (SEC 2, section 3).
#pragma once

#include "crypto/curves/parameters.h"

namespace pathseal::crypto {

struct Sect233r1Parameters : BinaryParameters<233, 74> {
  static constexpr std::string_view kName = "sect233r1";
  static constexpr std::string_view kAliases[] = {"B-233"};
  static constexpr std::string_view kOid = "1.3.132.0.27";

  static constexpr Integer kA = FromHex("1");
  static constexpr Integer kB =
      FromHex("66647ede6c332c7f8c0923bb58213b333b20e9ce4281fe115f7d8f90ad");
  static constexpr Integer kGx =
      FromHex("fac9dfcbac8313bb2139f1bb755fef65bc391f8b36f8f8eb7371fd558b");
  static constexpr Integer kGy =
      FromHex("1006a08a41903350678e58528bebf8a0beff867a7ca36716f7e01f81052");
  static constexpr Integer kN =
      FromHex("1000000000000000000000000000013e974e72f8a6922031d2603cfe0d7");
  static constexpr uint64_t kCofactor = 2;
};

}  // namespace pathseal::crypto
