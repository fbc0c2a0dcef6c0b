#include "client/io/escape.h"

#include <algorithm>
#include <bit>
#include <cstdint>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"

namespace pathseal::io {
namespace {

constexpr char32_t kBroken = 0xffffffff;

struct Character {
  char32_t code;
  std::string_view bytes;
};

// Removes the first character of `text`, or one byte if no valid character starts there.
Character TakeCharacter(std::string_view& text) {
  const auto lead = static_cast<uint8_t>(text[0]);
  size_t size = std::countl_one(lead);
  char32_t code = lead & 0x7f >> size;
  if (size > 0) {
    constexpr char32_t kSmallest[] = {0, 0, 0x80, 0x800, 0x10000};
    bool valid = size >= 2 && size <= 4 && size <= text.size();
    for (size_t i = 1; valid && i < size; ++i) {
      valid = (text[i] & 0xc0) == 0x80;
      code = code << 6 | (text[i] & 0x3f);
    }
    if (!valid || code < kSmallest[size] || code > 0x10ffff || code >> 11 == 0x1b) {
      code = kBroken;
      size = 0;
    }
  }
  const Character character{code, text.substr(0, std::max<size_t>(size, 1))};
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

bool IsUtf8(std::string_view text) {
  if (IsPrintableAsciiWithout<>(text)) return true;
  while (!text.empty()) {
    if (TakeCharacter(text).code == kBroken) return false;
  }
  return true;
}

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

}  // namespace pathseal::io
