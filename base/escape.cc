#include "base/escape.h"

#include <simdutf.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"

namespace pathseal {
namespace {

constexpr char32_t kBroken = 0xffffffff;

struct Character {
  char32_t code;
  std::string_view bytes;
};

// Removes the first character of `text`, or one byte if no valid character starts there.
Character TakeCharacter(std::string_view& text) {
  Character character{kBroken, text.substr(0, std::clamp(std::countl_one<uint8_t>(text[0]), 1, 4))};
  std::array<char32_t, 4> codes{};
  if (simdutf::convert_utf8_to_utf32(character.bytes.data(), character.bytes.size(),
                                     codes.data()) == 1) {
    character.code = codes[0];
  } else {
    character.bytes = text.substr(0, 1);
  }
  text.remove_prefix(character.bytes.size());
  return character;
}

bool IsControl(char32_t code) {
  return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
         (code >= 0x2066 && code <= 0x2069);
}

// Nearly all text is, and it can then be copied whole. Without an early exit, the loop vectorises.
template <uint8_t... kSpecial>
bool IsPrintableAsciiWithout(std::string_view text) {
  uint8_t found = 0;
  for (const uint8_t c : text)
    found |= (uint8_t{c < ' ' || c > '~'} | ... | uint8_t{c == kSpecial});
  return found == 0;
}

}  // namespace

std::string Printable(std::string_view text) {
  if (IsPrintableAsciiWithout<>(text)) return std::string(text);
  std::string out;
  while (!text.empty()) {
    const auto [code, bytes] = TakeCharacter(text);
    if (code != kBroken && !IsControl(code)) {
      out += bytes;
      continue;
    }
    for (const uint8_t byte : bytes) absl::StrAppendFormat(&out, "\\x%02x", byte);
  }
  return out;
}

std::string Quote(std::string_view text, size_t longest) {
  const std::string plain =
      absl::StrReplaceAll(text.substr(0, longest), {{"\\", "\\\\"}, {"\"", "\\\""}});
  return absl::StrCat("\"", Printable(plain), text.size() > longest ? "\"..." : "\"");
}

void AppendJsonString(std::string_view text, std::string& out) {
  out += '"';
  if (IsPrintableAsciiWithout<'"', '\\'>(text)) {
    out += text;
    text = {};
  }
  while (!text.empty()) {
    const auto [code, bytes] = TakeCharacter(text);
    if (code == kBroken || IsControl(code)) {
      absl::StrAppendFormat(&out, "\\u%04x", code == kBroken ? 0xfffd : uint32_t{code});
    } else {
      absl::StrAppend(&out, code == '"' || code == '\\' ? "\\" : "", bytes);
    }
  }
  out += '"';
}

void AppendCsvCell(std::string_view text, std::string& out) {
  if (text.empty()) return;
  if (absl::ascii_isalnum(text[0]) && IsPrintableAsciiWithout<',', ';', '"'>(text)) {
    out += text;
    return;
  }
  std::string cell = Printable(text);
  const std::string_view start = absl::StripLeadingAsciiWhitespace(cell).substr(0, 1);
  if (start.find_first_of("=+-@") != std::string_view::npos) cell.insert(0, "'");
  // Some locales split cells at semicolons.
  if (std::ranges::none_of(cell, [](char c) { return c == ',' || c == ';' || c == '"'; })) {
    out += cell;
  } else {
    absl::StrAppend(&out, "\"", absl::StrReplaceAll(cell, {{"\"", "\"\""}}), "\"");
  }
}

}  // namespace pathseal
