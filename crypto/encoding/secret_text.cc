#include "crypto/encoding/secret_text.h"

#include <cstddef>
#include <cstdint>

#include "base/wiping.h"

namespace pathseal::crypto {
namespace {

// If `c` lies in [first, last], a run that starts with the digit `value`: one more than its own
// digit. Otherwise 0. `c` may be secret, so there is no table and no branch.
int32_t InRun(int32_t c, int32_t first, int32_t last, int32_t value = 0) {
  return ((first - 1 - c) & (c - last - 1)) >> 31 & (c - first + value + 1);
}

// Both give -1 for any other character.
int32_t Base64Digit(int32_t c, Alphabet alphabet) {
  const int32_t url_safe = InRun(c, '-', '-', 62) + InRun(c, '_', '_', 63);
  return InRun(c, 'A', 'Z') + InRun(c, 'a', 'z', 26) + InRun(c, '0', '9', 52) +
         InRun(c, '+', '+', 62) + InRun(c, '/', '/', 63) +
         (alphabet == Alphabet::kStandard ? 0 : url_safe) - 1;
}

int32_t HexDigit(int32_t c) {
  return InRun(c, '0', '9') + InRun(c, 'a', 'f', 10) + InRun(c, 'A', 'F', 10) - 1;
}

// Above 0 for white space, and otherwise 0.
int32_t Blank(int32_t c) { return InRun(c, '\t', '\r') + InRun(c, ' ', ' '); }

}  // namespace

std::optional<SecretBytes> DecodeSecretBase64(std::string_view text, Alphabet alphabet) {
  SecretBytes bytes;
  bytes.reserve(text.size());
  uint32_t bits = 0;
  size_t digits = 0;
  bool padded = false;
  for (const uint8_t c : text) {
    const int32_t value = Base64Digit(c, alphabet);
    if (value < 0 || padded) {
      if (c != '=' && Blank(c) == 0) return std::nullopt;
      padded |= c == '=';
      continue;
    }
    bits = bits << 6 | value;
    if (++digits % 4 != 1) bytes.push_back(bits >> 6 * digits % 8);
  }
  if (digits == 0 || digits % 4 == 1) return std::nullopt;
  return bytes;
}

std::optional<SecretBytes> DecodeSecretHex(std::string_view text) {
  while (!text.empty() && Blank(text.front()) > 0) text.remove_prefix(1);
  if (text.size() >= 2 && (text[1] | 0x20) == 'x' && (text[0] == '0' || text[0] == '\\'))
    text.remove_prefix(2);
  // Base64 is tried after hex, so the place of its first letter beyond f must not show.
  size_t strangers = 0;
  for (const uint8_t c : text)
    strangers += HexDigit(c) + Blank(c) + InRun(c, ':', ':') + InRun(c, '-', '-') < 0;
  if (strangers > 0) return std::nullopt;
  SecretBytes bytes;
  bytes.reserve(text.size());
  uint32_t bits = 0;
  size_t digits = 0;
  for (const uint8_t c : text) {
    if (const int32_t value = HexDigit(c); value >= 0) {
      bits = bits << 4 | value;
      if (++digits % 2 == 0) bytes.push_back(bits);
    } else if (digits % 2 != 0) {
      return std::nullopt;
    }
  }
  if (digits == 0 || digits % 2 != 0) return std::nullopt;
  return bytes;
}

bool IsAsciiText(std::string_view text) {
  size_t others = 0;
  for (const uint8_t c : text) others += InRun(c, '\t', '\r') + InRun(c, ' ', '~') == 0;
  return others == 0;
}

}  // namespace pathseal::crypto
