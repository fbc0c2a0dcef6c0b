// sect193r2 (SEC 2, version 1, section 3).
#pragma once

#include "crypto/curves/parameters.h"

namespace pathseal::crypto {

struct Sect193r2Parameters : BinaryParameters<193, 15> {
  static constexpr std::string_view kName = "sect193r2";
  static constexpr std::string_view kOid = "1.3.132.0.25";

  static constexpr Integer kA = FromHex("163f35a5137c2ce3ea6ed8667190b0bc43ecd69977702709b");
  static constexpr Integer kB = FromHex("c9bb9e8927d4d64c377e2ab2856a5b16e3efb7f61d4316ae");
  static constexpr Integer kGx = FromHex("d9b67d192e0367c803f39e1a7e82ca14a651350aae617e8f");
  static constexpr Integer kGy = FromHex("1ce94335607c304ac29e7defbd9ca01f596f927224cdecf6c");
  static constexpr Integer kN = FromHex("10000000000000000000000015aab561b005413ccd4ee99d5");
  static constexpr uint64_t kCofactor = 2;
};

}  // namespace pathseal::crypto
