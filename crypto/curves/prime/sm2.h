// The curve of SM2 (GB/T 32918.5).
#pragma once

#include "crypto/curves/parameters.h"

namespace pathseal::crypto {

struct Sm2Parameters : PrimeParameters {
  static constexpr std::string_view kName = "SM2";
  static constexpr std::string_view kAliases[] = {"sm2p256v1"};
  static constexpr std::string_view kOid = "1.2.156.10197.1.301";

  static constexpr Integer kP =
      FromHex("fffffffeffffffffffffffffffffffffffffffff00000000ffffffffffffffff");
  static constexpr int kA = -3;
  static constexpr Integer kB =
      FromHex("28e9fa9e9d9f5e344d5a9e4bcf6509a7f39789f515ab8f92ddbcbd414d940e93");
  static constexpr Integer kGx =
      FromHex("32c4ae2c1f1981195f9904466a39c9948fe30bbff2660be1715a4589334c74c7");
  static constexpr Integer kGy =
      FromHex("bc3736a2f4f6779c59bdcee36b692153d0a9877cc62a474002df32e52139f0a0");
  static constexpr Integer kN =
      FromHex("fffffffeffffffffffffffffffffffff7203df6b21c6052b53bbf40939d54123");

  static constexpr Scheme kScheme = Scheme::kSm2;
};

}  // namespace pathseal::crypto
