// Text files as editors and shells save them.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "crypto/base/bytes.h"
#include "crypto/base/secret.h"

namespace pathseal::crypto {

// Drops a byte-order mark and converts UTF-16, which is recognised by its mark or by two leading
// ASCII characters. Anything else passes unchanged, line ends too. Fails on broken UTF-16.
absl::StatusOr<std::string> ToUtf8(std::string saved);

// The same, for text that may hold a private key.
absl::StatusOr<SecretBytes> SecretToUtf8(ByteView saved);

// For messages: `text` in quotes, escaped to printable ASCII and cut if it is long.
std::string Quote(std::string_view text);

}  // namespace pathseal::crypto
