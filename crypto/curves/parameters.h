// What a curve's parameter file may leave out.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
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

// A file adds kName, the coefficients kA and kB, the generator (kGx, kGy) and its prime order kN.
struct DefaultParameters {
  static constexpr std::span<const std::string_view> kAliases;
  static constexpr std::string_view kOid;
  static constexpr Scheme kScheme = Scheme::kEcdsa;
  static constexpr bool kAlwaysLowS = false;
  static constexpr Glv kGlv = {};
};

// y^2 = x^3 + kA*x + kB modulo the prime kP, which the file adds too. kA is -3 or 0.
struct PrimeParameters : DefaultParameters {
  static constexpr std::span<const size_t> kTerms;
  static constexpr uint64_t kCofactor = 1;
};

// y^2 + xy = x^3 + kA*x^2 + kB over the polynomials in z modulo 2 and modulo z^kDegree + ... + 1.
// The degree is odd, and the middle terms' exponents ascend. The file adds kCofactor, 2 or 4.
template <size_t kDegree, size_t... kMiddleTerms>
struct BinaryParameters : DefaultParameters {
  static constexpr Integer kP = PowerOfTwo(kDegree);  // The field's size.
  static constexpr std::array<size_t, 1 + sizeof...(kMiddleTerms)> kTerms = {0, kMiddleTerms...};
};

// The bits of a coordinate.
template <class Parameters>
inline constexpr size_t kFieldBitsOf = BitLengthVartime(Difference(Parameters::kP, {1}));

// With an endomorphism, a scalar is used as two parts of half its length.
template <class Parameters>
inline constexpr size_t kPartsOf = IsZero(Parameters::kGlv.beta) != 0 ? 1 : 2;

// The bits of a part. See crypto/group/split.inc.
template <class Parameters>
inline constexpr size_t kPartBitsOf = BitLengthVartime(
    kPartsOf<Parameters> == 1 ? Parameters::kN : Sum(Parameters::kGlv.a, Parameters::kGlv.b));

}  // namespace pathseal::crypto
