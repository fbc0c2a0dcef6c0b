// sect571r1 (SEC 2, section 3).
#pragma once

#include "crypto/curves/parameters.h"

namespace pathseal::crypto {

struct Sect571r1Parameters : BinaryParameters<571, 2, 5, 10> {
  static constexpr std::string_view kName = "sect571r1";
  static constexpr std::string_view kAliases[] = {"B-571"};
  static constexpr std::string_view kOid = "1.3.132.0.39";

  static constexpr Integer kA = FromHex("1");
  static constexpr Integer kB = FromHex(
      "2f40e7e2221f295de297117b7f3d62f5c6a97ffcb8ceff1cd6ba8ce4a9a18ad84ffabbd"
      "8efa59332be7ad6756a66e294afd185a78ff12aa520e4de739baca0c7ffeff7f2955727a");
  static constexpr Integer kGx = FromHex(
      "303001d34b856296c16c0d40d3cd7750a93d1d2955fa80aa5f40fc8db7b2abdbde53950"
      "f4c0d293cdd711a35b67fb1499ae60038614f1394abfa3b4c850d927e1e7769c8eec2d19");
  static constexpr Integer kGy = FromHex(
      "37bf27342da639b6dccfffeb73d69d78c6c27a6009cbbca1980f8533921e8a684423e43"
      "bab08a576291af8f461bb2a8b3531d2f0485c19b16e2f1516e23dd3c1a4827af1b8ac15b");
  static constexpr Integer kN = FromHex(
      "3ffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff"
      "e661ce18ff55987308059b186823851ec7dd9ca1161de93d5174d66e8382e9bb2fe84e47");
  static constexpr uint64_t kCofactor = 2;
};

}  // namespace pathseal::crypto
