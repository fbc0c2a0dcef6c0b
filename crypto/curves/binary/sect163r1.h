// sect163r1 (SEC 2, section 3).
#pragma once

#include "crypto/curves/parameters.h"

namespace pathseal::crypto {

struct Sect163r1Parameters : BinaryParameters<163, 3, 6, 7> {
  static constexpr std::string_view kName = "sect163r1";
  static constexpr std::string_view kOid = "1.3.132.0.2";

  static constexpr Integer kA = FromHex("7b6882caaefa84f9554ff8428bd88e246d2782ae2");
  static constexpr Integer kB = FromHex("713612dcddcb40aab946bda29ca91f73af958afd9");
  static constexpr Integer kGx = FromHex("369979697ab43897789566789567f787a7876a654");
  static constexpr Integer kGy = FromHex("435edb42efafb2989d51fefce3c80988f41ff883");
  static constexpr Integer kN = FromHex("3ffffffffffffffffffff48aab689c29ca710279b");
  static constexpr uint64_t kCofactor = 2;
};

}  // namespace pathseal::crypto
