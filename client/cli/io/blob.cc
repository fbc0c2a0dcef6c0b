#include "client/cli/io/blob.h"

#include <algorithm>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "base/digits.h"
#include "base/status.h"
#include "base/unicode.h"
#include "base/wiping.h"
#include "crypto/encoding/pem.h"
#include "crypto/encoding/private_key_signs.h"
#include "crypto/encoding/secret_text.h"
#include "crypto/scheme/signature_wrappers.h"

namespace pathseal::io {
namespace {

// Empty for binary data, which never passes for ASCII at the sizes of keys and signatures.
std::optional<SecretBytes> AsText(ByteView saved) {
  absl::StatusOr<SecretBytes> text = SecretToUtf8(saved);
  if (!text.ok() || !crypto::IsAsciiText(AsString(*text))) return std::nullopt;
  return *std::move(text);
}

bool IsPem(std::string_view text) { return absl::StrContains(text, "-----BEGIN"); }

// OpenSSL prints "EC-SHA2-256(file)= 3045...", and BSD's tools "SHA256 (file) = 2cf2...". Several
// such lines keep their labels, and so decode as nothing.
std::string_view WithoutLabel(std::string_view text) {
  for (const std::string_view end : {")= ", ") = "}) {
    const size_t at = text.rfind(end);
    if (at != std::string_view::npos && at < text.find_first_of("\r\n"))
      return text.substr(at + end.size());
  }
  return text;
}

}  // namespace

absl::StatusOr<std::string> DecodeSignature(ByteView saved) {
  if (crypto::HoldsPrivateKey(saved)) return BadInput("this is a private key, not a signature");
  const std::optional<SecretBytes> ascii = AsText(saved);
  // Other errors prove nothing: a binary signature may start as a mark does.
  if (!ascii && AsText(WithMissingMark(saved))) return SecretToUtf8(saved).status();
  if (!ascii && AsString(saved).starts_with("\xff\xfe") &&
      AsString(saved).ends_with({"\r\0\n\0", 4})) {
    return BadInput(
        "PowerShell's > has turned the binary signature into UTF-16 text, which spoils "
        "it; have the program write the file itself");
  }
  if (!ascii) return std::string(AsString(saved));
  const std::string_view text = absl::StripAsciiWhitespace(AsString(*ascii));
  if (const auto wrapper = crypto::NameWrapper(AsBytes(text)); !wrapper.empty())
    return BadInput("this is ", wrapper);
  if (IsPem(text)) {
    ASSIGN_OR_RETURN(const auto blocks, crypto::ParsePem(AsBytes(text)));
    if (blocks.size() != 1 || !absl::StrContains(blocks[0].label, "SIGNATURE")) {
      return BadInput("the PEM text must be one SIGNATURE block");
    }
    return std::string(AsString(blocks[0].der));
  }
  return DecodeHexOrBase64(WithoutLabel(text));
}

absl::StatusOr<std::string> DecodeSignatureText(std::string_view text) {
  absl::StatusOr<std::string> bytes = DecodeHexOrBase64(text);
  const std::string_view wrapper = bytes.ok() ? "" : crypto::NameWrapper(AsBytes(text));
  return wrapper.empty() ? bytes : BadInput("this is ", wrapper);
}

absl::StatusOr<std::string> DecodeDigest(std::string_view text) {
  constexpr size_t kSha1Digits = 40;
  text = absl::StripAsciiWhitespace(text);
  const size_t digits = std::ranges::find_if_not(text, absl::ascii_isxdigit) - text.begin();
  const std::string_view rest = text.substr(digits);
  if (digits < kSha1Digits || !(rest.starts_with("  ") || rest.starts_with(" *"))) {
    return DecodeHexOrBase64(WithoutLabel(text));
  }
  if (DecodeHex(rest))
    return BadInput("what follows the two spaces could be a file's name, or more hex");
  if (rest.find_first_of("\r\n") != std::string_view::npos)
    return BadInput("it has several lines; give one digest");
  return DecodeHexOrBase64(text.substr(0, digits));
}

std::string ToHex(std::string_view bytes) { return absl::BytesToHexString(bytes); }

std::string ToText(std::string_view form, std::string_view bytes) {
  if (form == "base64url") return absl::WebSafeBase64Escape(bytes);
  return form == "base64" ? absl::Base64Escape(bytes) : ToHex(bytes);
}

}  // namespace pathseal::io
