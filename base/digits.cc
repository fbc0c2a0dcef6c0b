#include "base/digits.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "base/status.h"

namespace pathseal {

std::optional<std::string> DecodeHex(std::string_view text) {
  text = absl::StripAsciiWhitespace(text);
  if (absl::StartsWithIgnoreCase(text, "0x")) text.remove_prefix(2);
  std::string bytes;
  if (absl::HexStringToBytes(text, &bytes)) return bytes;
  std::string digits;
  for (const std::string_view group : absl::StrSplit(text, absl::ByAnyChar(": \t\r\n"))) {
    if (group.size() % 2 != 0) return std::nullopt;
    digits.append(group);
  }
  if (!absl::HexStringToBytes(digits, &bytes)) return std::nullopt;
  return bytes;
}

std::optional<std::string> DecodeBase64(std::string_view text) {
  // Abseil would take a full stop for padding.
  if (absl::StrContains(text, '.')) return std::nullopt;
  std::string bytes;
  if (absl::Base64Unescape(text, &bytes) || absl::WebSafeBase64Unescape(text, &bytes)) return bytes;
  return std::nullopt;
}

absl::StatusOr<std::string> DecodeHexOrBase64(std::string_view text) {
  if (std::optional<std::string> bytes = DecodeHex(text)) return *std::move(bytes);
  if (std::ranges::all_of(absl::StripAsciiWhitespace(text), absl::ascii_isxdigit)) {
    return BadInput("the hex has an odd number of digits");
  }
  if (std::optional<std::string> bytes = DecodeBase64(text)) return *std::move(bytes);
  return BadInput("the text is neither hex nor base64");
}

}  // namespace pathseal
