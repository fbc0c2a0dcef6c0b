// What a curve's parameter file may leave out.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>

#include "crypto/base/integer.h"

namespace pathseal::crypto {

enum class Scheme { kEcdsa, kSm2 };

// Gallant, Lambert and Vanstone's endomorphism of y^2 = x^3 + b. The map (x, y) -> (beta*x, y)
// multiplies each point by some lambda, a cube root of 1 modulo n. One pair a > b > 0 has
// a + b*lambda = 0 mod n and a^2 - a*b + b^2 = n.
struct Glv {
  Integer beta, a, b;
};

// y^2 = x^3 + kA*x + kB modulo kP, with a prime number kN of points. kA is -3 or 0.
// A file adds those four, the generator (kGx, kGy), kName and kOid.
struct PrimeParameters {
  static constexpr std::span<const std::string_view> kAliases;
  static constexpr Scheme kScheme = Scheme::kEcdsa;
  static constexpr bool kAlwaysLowS = false;
  static constexpr Glv kGlv = {};
};

// With an endomorphism, a scalar is used as two parts of half its length.
template <class Parameters>
inline constexpr size_t kPartsOf = IsZero(Parameters::kGlv.beta) != 0 ? 1 : 2;

// The bits of a part. See crypto/group/split.inc.
template <class Parameters>
inline constexpr size_t kPartBitsOf = BitLengthVartime(
    kPartsOf<Parameters> == 1 ? Parameters::kN : Sum(Parameters::kGlv.a, Parameters::kGlv.b));

}  // namespace pathseal::crypto
