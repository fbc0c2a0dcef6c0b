// sect409r1 (SEC 2, section 3).
#pragma once

#include "crypto/curves/parameters.h"

namespace pathseal::crypto {

struct Sect409r1Parameters : BinaryParameters<409, 87> {
  static constexpr std::string_view kName = "sect409r1";
  static constexpr std::string_view kAliases[] = {"B-409"};
  static constexpr std::string_view kOid = "1.3.132.0.37";

  static constexpr Integer kA = FromHex("1");
  static constexpr Integer kB = FromHex(
      "21a5c2c8ee9feb5c4b9a753b7b476b7fd6422ef1f3dd674761f"
      "a99d6ac27c8a9a197b272822f6cd57a55aa4f50ae317b13545f");
  static constexpr Integer kGx = FromHex(
      "15d4860d088ddb3496b0c6064756260441cde4af1771d4db01f"
      "fe5b34e59703dc255a868a1180515603aeab60794e54bb7996a7");
  static constexpr Integer kGy = FromHex(
      "61b1cfab6be5f32bbfa78324ed106a7636b9c5a7bd198d0158a"
      "a4f5488d08f38514f1fdf4b4f40d2181b3681c364ba0273c706");
  static constexpr Integer kN = FromHex(
      "100000000000000000000000000000000000000000000000000"
      "01e2aad6a612f33307be5fa47c3c9e052f838164cd37d9a21173");
  static constexpr uint64_t kCofactor = 2;
};

}  // namespace pathseal::crypto
