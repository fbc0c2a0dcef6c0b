// How public and private keys name their algorithm and curve (RFC 5480, section 2.1.1).
#pragma once

#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "base/bytes.h"
#include "crypto/curves/curve.h"

namespace pathseal::crypto {

// A curve's encodings, worked out once.
struct CurveDer {
  const Curve* curve;
  std::string parameters;   // The whole element: its OID, or all of a curve that has none.
  std::string algorithm;    // The whole AlgorithmIdentifier.
  std::string spki_prefix;  // All of a SubjectPublicKeyInfo that precedes an uncompressed point.
};

std::span<const CurveDer> AllCurveDer();
const CurveDer& DerOf(const Curve& curve);

// Takes the contents of an AlgorithmIdentifier. The error names any other algorithm.
absl::StatusOr<const Curve*> ParseAlgorithm(ByteView contents);

// Takes a whole ECParameters element. Explicit ones must be those of a known curve.
absl::StatusOr<const Curve*> ParseCurveParameters(ByteView element);

}  // namespace pathseal::crypto
