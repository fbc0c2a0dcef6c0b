// sect163k1 (SEC 2, section 3).
#pragma once

#include "crypto/curves/parameters.h"

namespace pathseal::crypto {

struct Sect163k1Parameters : BinaryParameters<163, 3, 6, 7> {
  static constexpr std::string_view kName = "sect163k1";
  static constexpr std::string_view kAliases[] = {"K-163"};
  static constexpr std::string_view kOid = "1.3.132.0.1";

  static constexpr Integer kA = FromHex("1");
  static constexpr Integer kB = FromHex("1");
  static constexpr Integer kGx = FromHex("2fe13c0537bbc11acaa07d793de4e6d5e5c94eee8");
  static constexpr Integer kGy = FromHex("289070fb05d38ff58321f2e800536d538ccdaa3d9");
  static constexpr Integer kN = FromHex("4000000000000000000020108a2e0cc0d99f8a5ef");
  static constexpr uint64_t kCofactor = 2;
};

}  // namespace pathseal::crypto
