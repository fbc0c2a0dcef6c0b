// Text as editors and shells save it. Its byte-order mark alone says what it is.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/bytes.h"
#include "base/wiping.h"

namespace pathseal {

bool IsUtf8(std::string_view text);

// Drops a mark, and converts UTF-16. Bytes without a mark pass unchanged, line ends too. Broken
// UTF-16, UTF-16 that lacks its mark, and UTF-32 are errors.
absl::StatusOr<std::string> ToUtf8(std::string saved);

// The same, for text that may hold a private key.
absl::StatusOr<SecretBytes> SecretToUtf8(ByteView saved);

// For bytes that must be read in any case: gives them the mark that they lack, if they start with
// two ASCII characters in UTF-16.
SecretBytes WithMissingMark(ByteView saved);

// As ToUtf8, for a stream that arrives in pieces of any size. Both calls append to `out`.
class Utf8Converter {
 public:
  absl::Status Append(std::string_view piece, std::string& out);
  absl::Status Finish(std::string& out);

 private:
  absl::Status Drain(bool at_end, std::string& out);

  std::optional<std::string> mark_;
  std::string pending_;
};

}  // namespace pathseal
