// secp224k1 (SEC 2, section 2.3.1).
#pragma once

#include "crypto/curves/parameters.h"

namespace pathseal::crypto {

struct Secp224k1Parameters : PrimeParameters {
  static constexpr std::string_view kName = "secp224k1";
  static constexpr std::string_view kOid = "1.3.132.0.32";

  static constexpr Integer kP = FromHex("fffffffffffffffffffffffffffffffffffffffffffffffeffffe56d");
  static constexpr int kA = 0;
  static constexpr Integer kB = FromHex("5");
  static constexpr Integer kGx =
      FromHex("a1455b334df099df30fc28a169a467e9e47075a90f7e650eb6b7a45c");
  static constexpr Integer kGy =
      FromHex("7e089fed7fba344282cafbd6f7e319f7c0b0bd59e2ca4bdb556d61a5");
  static constexpr Integer kN =
      FromHex("10000000000000000000000000001dce8d2ec6184caf0a971769fb1f7");

  static constexpr Glv kGlv = {
      .beta = FromHex("1f178ffa4b17c89e6f73aece2aad57af4c0a748b63c830947b27e04"),
      .a = FromHex("1243ae1b4d71613bc9f780a03690e"),
      .b = FromHex("b8adf1378a6eb73409fa6c9c637d"),
  };
};

}  // namespace pathseal::crypto
