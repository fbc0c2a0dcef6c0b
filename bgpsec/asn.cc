#include "bgpsec/asn.h"

#include <charconv>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/escape.h"

namespace pathseal::bgpsec {
namespace {

template <class Number>
std::optional<Number> ParseDigits(std::string_view text) {
  Number number;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  return number;
}

// Spreadsheets turn 64496 into "64496.0" or "64.496". Public AS numbers are far below 16.0, so up
// to there asdot is the likelier reading.
bool MayBeDecimal(uint16_t high, std::string_view low) {
  return high >= 16 && (low == "0" || (high < 1000 && low.size() == 3));
}

}  // namespace

absl::StatusOr<uint32_t> ParseAsn(std::string_view text) {
  std::string_view digits = absl::StripAsciiWhitespace(text);
  const bool marked = absl::StartsWithIgnoreCase(digits, "AS");
  if (marked) digits = absl::StripLeadingAsciiWhitespace(digits.substr(2));
  if (const size_t dot = digits.find('.'); dot != std::string_view::npos) {
    const std::optional<uint16_t> high = ParseDigits<uint16_t>(digits.substr(0, dot));
    const std::string_view low_digits = digits.substr(dot + 1);
    const std::optional<uint16_t> low = ParseDigits<uint16_t>(low_digits);
    // Asdot pads nothing: "64496.00" is a spreadsheet's decimal.
    if (high && low && (low_digits.size() == 1 || low_digits[0] != '0')) {
      if (marked || !MayBeDecimal(*high, low_digits)) return uint32_t{*high} << 16 | *low;
      return absl::InvalidArgumentError(
          absl::StrCat(Quote(text), " may be a spreadsheet's number or asdot; write plain ",
                       "digits, or AS", digits, " for asdot"));
    }
  } else if (const std::optional<uint32_t> asn = ParseDigits<uint32_t>(digits)) {
    return *asn;
  }
  return absl::InvalidArgumentError(
      absl::StrCat(Quote(text), " is not an AS number such as 65546, AS65546 or 1.10"));
}

}  // namespace pathseal::bgpsec
