// A check at start that this CPU and this build compute what they should.
#pragma once

#include <string_view>

#include "absl/status/status.h"
#include "crypto/base/backend.h"

namespace pathseal::engine {

// In hex, but for the curve and the message.
struct KnownAnswer {
  std::string_view curve;
  std::string_view private_key;
  std::string_view message;
  std::string_view signature;      // r || s, by RFC 6979 with SHA-256.
  std::string_view shared_secret;  // Of the key with its own public half.
};

// RFC 6979, appendix A.2.5. The shared secret is OpenSSL's.
inline constexpr KnownAnswer kP256Answer = {
    .curve = "P-256",
    .private_key = "c9afa9d845ba75166b5c215767b1d6934e50c3db36e89b127b8a622b120f6721",
    .message = "sample",
    .signature =
        "efd48b2aacb6a8fd1140dd9cd45e81d69d2c877b56aaf991c34d0ea84eaf3716"
        "f7cb1c942d657c41d436c7a1b6e29f65f3e900dbb9aff4064dc4ab2f843acda8",
    .shared_secret = "2388ee990c93c4bb757203225b7786d69950d2f0de43cdf23dc71f5efaa169c8",
};

// Signs, verifies with and without a table, and agrees a key: alone, and in a batch that fills the
// lanes. Touches no pool, cache or statistic. The error is INTERNAL and names the operation.
absl::Status SelfTest(crypto::Backend backend, const KnownAnswer& answer);

}  // namespace pathseal::engine
