// sect163r2 (SEC 2, section 3).
#pragma once

#include "crypto/curves/parameters.h"

namespace pathseal::crypto {

struct Sect163r2Parameters : BinaryParameters<163, 3, 6, 7> {
  static constexpr std::string_view kName = "sect163r2";
  static constexpr std::string_view kAliases[] = {"B-163"};
  static constexpr std::string_view kOid = "1.3.132.0.15";

  static constexpr Integer kA = FromHex("1");
  static constexpr Integer kB = FromHex("20a601907b8c953ca1481eb10512f78744a3205fd");
  static constexpr Integer kGx = FromHex("3f0eba16286a2d57ea0991168d4994637e8343e36");
  static constexpr Integer kGy = FromHex("d51fbc6c71a0094fa2cdd545b11c5c0c797324f1");
  static constexpr Integer kN = FromHex("40000000000000000000292fe77e70c12a4234c33");
  static constexpr uint64_t kCofactor = 2;
};

}  // namespace pathseal::crypto
