// sect193r1 (SEC 2, version 1, section 3).
#pragma once

#include "crypto/curves/parameters.h"

namespace pathseal::crypto {

struct Sect193r1Parameters : BinaryParameters<193, 15> {
  static constexpr std::string_view kName = "sect193r1";
  static constexpr std::string_view kOid = "1.3.132.0.24";

  static constexpr Integer kA = FromHex("17858feb7a98975169e171f77b4087de098ac8a911df7b01");
  static constexpr Integer kB = FromHex("fdfb49bfe6c3a89facadaa7a1e5bbc7cc1c2e5d831478814");
  static constexpr Integer kGx = FromHex("1f481bc5f0ff84a74ad6cdf6fdef4bf6179625372d8c0c5e1");
  static constexpr Integer kGy = FromHex("25e399f2903712ccf3ea9e3a1ad17fb0b3201b6af7ce1b05");
  static constexpr Integer kN = FromHex("1000000000000000000000000c7f34a778f443acc920eba49");
  static constexpr uint64_t kCofactor = 2;
};

}  // namespace pathseal::crypto
