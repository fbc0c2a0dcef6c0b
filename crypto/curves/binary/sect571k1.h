// sect571k1 (SEC 2, section 3).
#pragma once

#include "crypto/curves/parameters.h"

namespace pathseal::crypto {

struct Sect571k1Parameters : BinaryParameters<571, 2, 5, 10> {
  static constexpr std::string_view kName = "sect571k1";
  static constexpr std::string_view kAliases[] = {"K-571"};
  static constexpr std::string_view kOid = "1.3.132.0.38";

  static constexpr Integer kA = FromHex("0");
  static constexpr Integer kB = FromHex("1");
  static constexpr Integer kGx = FromHex(
      "26eb7a859923fbc82189631f8103fe4ac9ca2970012d5d46024804801841ca443709584"
      "93b205e647da304db4ceb08cbbd1ba39494776fb988b47174dca88c7e2945283a01c8972");
  static constexpr Integer kGy = FromHex(
      "349dc807f4fbf374f4aeade3bca95314dd58cec9f307a54ffc61efc006d8a2c9d4979c0"
      "ac44aea74fbebbb9f772aedcb620b01a7ba7af1b320430c8591984f601cd4c143ef1c7a3");
  static constexpr Integer kN = FromHex(
      "20000000000000000000000000000000000000000000000000000000000000000000000"
      "131850e1f19a63e4b391a8db917f4138b630d84be5d639381e91deb45cfe778f637c1001");
  static constexpr uint64_t kCofactor = 4;
};

}  // namespace pathseal::crypto
