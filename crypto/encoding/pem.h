// PEM (RFC 7468): DER as text.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "base/bytes.h"
#include "base/wiping.h"
#include "crypto/base/secret.h"

namespace pathseal::crypto {

struct PemBlock {
  std::string label;  // Such as "PUBLIC KEY".
  SecretBytes der;
  bool encrypted = false;  // By the headers of RFC 1421; `der` is then empty.
};

// Every block of `saved`, in order; none if it is not PEM. Takes UTF-16, a byte-order mark, any
// line ends and indentation, and text around the blocks.
absl::StatusOr<std::vector<PemBlock>> ParsePem(ByteView saved);

// For public data only.
std::string EncodePem(std::string_view label, ByteView der);

}  // namespace pathseal::crypto
