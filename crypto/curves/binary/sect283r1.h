// sect283r1 (SEC 2, section 3).
#pragma once

#include "crypto/curves/parameters.h"

namespace pathseal::crypto {

struct Sect283r1Parameters : BinaryParameters<283, 5, 7, 12> {
  static constexpr std::string_view kName = "sect283r1";
  static constexpr std::string_view kAliases[] = {"B-283"};
  static constexpr std::string_view kOid = "1.3.132.0.17";

  static constexpr Integer kA = FromHex("1");
  static constexpr Integer kB =
      FromHex("27b680ac8b8596da5a4af8a19a0303fca97fd7645309fa2a581485af6263e313b79a2f5");
  static constexpr Integer kGx =
      FromHex("5f939258db7dd90e1934f8c70b0dfec2eed25b8557eac9c80e2e198f8cdbecd86b12053");
  static constexpr Integer kGy =
      FromHex("3676854fe24141cb98fe6d4b20d02b4516ff702350eddb0826779c813f0df45be8112f4");
  static constexpr Integer kN =
      FromHex("3ffffffffffffffffffffffffffffffffffef90399660fc938a90165b042a7cefadb307");
  static constexpr uint64_t kCofactor = 2;
};

}  // namespace pathseal::crypto
