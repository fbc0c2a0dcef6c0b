#include "crypto/encoding/pem.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "crypto/encoding/text.h"

namespace pathseal::crypto {
namespace {

constexpr std::string_view kBegin = "-----BEGIN ";
constexpr std::string_view kEnd = "-----END ";
constexpr std::string_view kDashes = "-----";

// Labels reach error messages, so a run of base64 must not pass for one.
bool IsLabel(std::string_view text) {
  return text.size() <= 40 && std::ranges::all_of(text, [](char c) {
           return absl::ascii_isupper(c) || absl::ascii_isdigit(c) || c == ' ' || c == '.';
         });
}

// 0 to 63, or -1 for any other character. `c` may be secret, so there is no table and no branch.
int32_t DigitValue(int32_t c) {
  // One more than the value if `c` is in the run that starts with the digit `value`; else 0.
  const auto in_run = [c](int32_t first, int32_t last, int32_t value) {
    return ((first - 1 - c) & (c - last - 1)) >> 31 & (c - first + value + 1);
  };
  return in_run('A', 'Z', 0) + in_run('a', 'z', 26) + in_run('0', '9', 52) + in_run('+', '+', 62) +
         in_run('/', '/', 63) - 1;
}

// Unlike DecodeBase64, it leaves no copy that is not wiped, and its branches tell only where the
// digits are, not which.
std::optional<SecretBytes> DecodeBody(std::string_view body) {
  SecretBytes der;
  der.reserve(body.size());
  body = body.substr(0, body.find_last_not_of("= \t\r\n") + 1);
  uint32_t bits = 0;
  size_t digits = 0;
  for (const uint8_t c : body) {
    if (c <= ' ' && absl::ascii_isspace(c)) continue;
    const int32_t value = DigitValue(c);
    if (value < 0) return std::nullopt;
    bits = bits << 6 | value;
    if (++digits % 4 != 1) der.push_back(bits >> 6 * digits % 8);
  }
  if (digits == 0 || digits % 4 == 1) return std::nullopt;
  return der;
}

}  // namespace

// OpenSSL's own reader wants each marker alone on its line, which pasted text often breaks.
absl::StatusOr<std::vector<PemBlock>> ParsePem(ByteView saved) {
  std::vector<PemBlock> blocks;
  const absl::StatusOr<SecretBytes> utf8 = SecretToUtf8(saved);
  if (!utf8.ok()) return utf8.status();
  std::string_view rest = AsString(*utf8);
  for (size_t begin; (begin = rest.find(kBegin)) != std::string_view::npos;) {
    rest.remove_prefix(begin + kBegin.size());
    const std::string_view label = rest.substr(0, rest.find(kDashes));
    if (label.size() == rest.size() || !IsLabel(label)) {
      return absl::InvalidArgumentError("a PEM block's BEGIN line is damaged");
    }
    rest.remove_prefix(label.size() + kDashes.size());
    const size_t end = rest.find(absl::StrCat(kEnd, label, kDashes));
    if (end == std::string_view::npos) {
      return absl::InvalidArgumentError(
          absl::StrCat("the PEM block ", label, " has no END line; is the file cut short?"));
    }
    const std::string_view body = rest.substr(0, end);
    rest.remove_prefix(end);

    PemBlock& block = blocks.emplace_back();
    block.label = label;
    // Base64 has no colon, so the search, whose time depends on the text, never sees a plain key.
    block.encrypted =
        absl::StrContains(body, ':') && absl::StrContains(body, "Proc-Type: 4,ENCRYPTED");
    if (block.encrypted) continue;
    std::optional<SecretBytes> der = DecodeBody(body);
    if (!der) {
      return absl::InvalidArgumentError(absl::StrCat("the PEM block ", label, " is not base64"));
    }
    block.der = std::move(*der);
  }
  return blocks;
}

std::string EncodePem(std::string_view label, ByteView der) {
  constexpr size_t kBytesPerLine = 48;
  std::string pem = absl::StrCat(kBegin, label, kDashes, "\n");
  for (size_t at = 0; at < der.size(); at += kBytesPerLine) {
    absl::StrAppend(&pem, absl::Base64Escape(AsString(der).substr(at, kBytesPerLine)), "\n");
  }
  absl::StrAppend(&pem, kEnd, label, kDashes, "\n");
  return pem;
}

}  // namespace pathseal::crypto
