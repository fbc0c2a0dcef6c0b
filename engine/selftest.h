// A check that this CPU and this build compute what they should, on each curve before its first
// use.
#pragma once

#include <cstdint>
#include <mutex>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "crypto/base/backend.h"
#include "crypto/curves/curve.h"

namespace pathseal::engine {

// The test's private key is the SHA-512 of this text, cut to the whole bytes that lie below the
// order's top bit. It signs the same text, by RFC 6979 with SHA-256.
inline constexpr std::string_view kSelfTestText = "Pathseal self-test";

// The first 64 bits of SHA-256(r || s || the secret that the key agrees with its own public half).
// Zero for a curve that has none yet.
uint64_t KnownAnswerFor(const crypto::Curve& curve);

// Signs, verifies with and without a table, and agrees a key: alone, and in a batch that fills the
// lanes. Touches no pool, cache or statistic. The error is INTERNAL and names the operation.
absl::Status SelfTest(crypto::Backend backend, const crypto::Curve& curve, uint64_t answer);

// Thread-safe.
class SelfTests {
 public:
  explicit SelfTests(crypto::Backend backend);

  // Runs the curve's test the first time, and keeps its result. A curve that fails is not used.
  absl::Status Check(const crypto::Curve& curve);

 private:
  struct Result {
    std::once_flag known;
    absl::Status status;
  };

  const crypto::Backend backend_;
  std::vector<Result> results_;  // In the order of AllCurves.
};

}  // namespace pathseal::engine
