// Bytes as hex or base64. For public data: these leave copies, and branch on digits.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace pathseal {

// Takes either case; 0xAB, \xAB or X'AB', as databases print it; and colons, dashes and white space
// between bytes.
std::optional<std::string> DecodeHex(std::string_view text);

// Takes either alphabet, with or without padding, and white space.
std::optional<std::string> DecodeBase64(std::string_view text);

// Tells the two apart by their characters, which is safe from about 16 bytes up. Damaged hex is an
// error, even where it would pass for base64.
absl::StatusOr<std::string> DecodeHexOrBase64(std::string_view text);

}  // namespace pathseal
