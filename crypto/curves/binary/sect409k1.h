// sect409k1 (SEC 2, section 3).
#pragma once

#include "crypto/curves/parameters.h"

namespace pathseal::crypto {

struct Sect409k1Parameters : BinaryParameters<409, 87> {
  static constexpr std::string_view kName = "sect409k1";
  static constexpr std::string_view kAliases[] = {"K-409"};
  static constexpr std::string_view kOid = "1.3.132.0.36";

  static constexpr Integer kA = FromHex("0");
  static constexpr Integer kB = FromHex("1");
  static constexpr Integer kGx = FromHex(
      "60f05f658f49c1ad3ab1890f7184210efd0987e307c84c27acc"
      "fb8f9f67cc2c460189eb5aaaa62ee222eb1b35540cfe9023746");
  static constexpr Integer kGy = FromHex(
      "1e369050b7c4e42acba1dacbf04299c3460782f918ea427e632"
      "5165e9ea10e3da5f6c42e9c55215aa9ca27a5863ec48d8e0286b");
  static constexpr Integer kN = FromHex(
      "7ffffffffffffffffffffffffffffffffffffffffffffffffff"
      "e5f83b2d4ea20400ec4557d5ed3e3e7ca5b4b5c83b8e01e5fcf");
  static constexpr uint64_t kCofactor = 4;
};

}  // namespace pathseal::crypto
