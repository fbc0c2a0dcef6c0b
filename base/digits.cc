#include "base/digits.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "base/status.h"

namespace pathseal {
namespace {

constexpr std::string_view kHexSeparators = ":- \t\r\n";

// Whether it starts as hex does, but for a slip or two. Base64 of random bytes does so less than
// once in a billion times, and that of zeros lacks the decimal digits.
bool ResemblesHex(std::string_view text) {
  size_t seen = 0, decimals = 0, strangers = 0;
  for (const char c : text) {
    if (absl::StrContains(kHexSeparators, c)) continue;
    decimals += absl::ascii_isdigit(c);
    strangers += !absl::ascii_isxdigit(c);
    if (++seen == 32 || strangers > 2) break;
  }
  return strangers <= 2 && seen >= 24 && decimals >= seen / 4;
}

}  // namespace

std::optional<std::string> DecodeHex(std::string_view text) {
  text = absl::StripAsciiWhitespace(text);
  if (absl::StartsWithIgnoreCase(text, "0x") || text.starts_with("\\x")) {
    text.remove_prefix(2);
  } else if (absl::StartsWithIgnoreCase(text, "x'") && text.size() > 2 && text.ends_with('\'')) {
    text = text.substr(2, text.size() - 3);
  }
  std::string bytes;
  if (absl::HexStringToBytes(text, &bytes)) return bytes;
  if (text.starts_with('-')) return std::nullopt;  // A negative number.
  std::string digits;
  for (const std::string_view group : absl::StrSplit(text, absl::ByAnyChar(kHexSeparators))) {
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
  if (ResemblesHex(text)) return BadInput("the text starts like hex, but is not whole bytes of it");
  if (std::optional<std::string> bytes = DecodeBase64(text)) return *std::move(bytes);
  return BadInput("the text is neither hex nor base64");
}

}  // namespace pathseal
