// Text as editors, shells and other programs save it.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/bytes.h"
#include "crypto/base/secret.h"

namespace pathseal::crypto {

// Drops a byte-order mark and converts UTF-16, which is recognised by its mark or by two leading
// ASCII characters. Anything else passes unchanged, line ends too. Fails on broken UTF-16.
absl::StatusOr<std::string> ToUtf8(std::string saved);

// The same, for text that may hold a private key.
absl::StatusOr<SecretBytes> SecretToUtf8(ByteView saved);

enum class Charset { kUtf8, kUtf16Little, kUtf16Big, kUtf32 };

// The same, for a stream that arrives in pieces of any size. Both calls append to `out`.
class Utf8Converter {
 public:
  absl::Status Append(std::string_view piece, std::string& out);
  absl::Status Finish(std::string& out);

 private:
  absl::Status Drain(bool at_end, std::string& out);

  std::optional<Charset> charset_;
  std::string pending_;
};

// For public data. Takes either case, a leading 0x, and colons and white space between bytes.
std::optional<std::string> DecodeHex(std::string_view text);

// For public data. Takes either alphabet, with or without padding, and white space.
std::optional<std::string> DecodeBase64(std::string_view text);

// For messages: `text` in quotes, escaped to printable ASCII and cut if it is long.
std::string Quote(std::string_view text);

}  // namespace pathseal::crypto
