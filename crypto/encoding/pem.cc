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
#include "base/status.h"
#include "base/unicode.h"
#include "base/wiping.h"
#include "crypto/encoding/secret_text.h"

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

}  // namespace

// OpenSSL's own reader wants each marker alone on its line, which pasted text often breaks.
absl::StatusOr<std::vector<PemBlock>> ParsePem(ByteView saved) {
  std::vector<PemBlock> blocks;
  ASSIGN_OR_RETURN(const SecretBytes utf8, SecretToUtf8(saved));
  std::string_view rest = AsString(utf8);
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
    std::optional<SecretBytes> der = DecodeSecretBase64(body, Alphabet::kStandard);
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
