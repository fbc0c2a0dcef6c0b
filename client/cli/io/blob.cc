#include "client/cli/io/blob.h"

#include <algorithm>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "base/digits.h"
#include "base/escape.h"
#include "base/status.h"
#include "base/unicode.h"
#include "base/wiping.h"
#include "client/cli/io/json.h"
#include "crypto/encoding/pem.h"
#include "crypto/encoding/private_key_signs.h"
#include "crypto/encoding/secret_text.h"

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

// RFC 7518, section 6.2.1.
absl::StatusOr<KeyData> DecodeJwk(SecretBytes json) {
  const std::string_view text = AsString(json);
  KeyData key;
  // The parser's buffers are not wiped, so it never sees the private number.
  if (const std::optional<std::string_view> d = crypto::FindPrivateMember(text)) {
    key.scalar = crypto::DecodeSecretBase64(*d).value_or(SecretBytes());
    if (key.scalar.empty()) return BadInput("the JWK's d is not base64url");
    std::fill_n(json.begin() + (d->data() - text.data()), d->size(), ' ');
  }
  std::string type, curve, x, y;
  JsonParser parser;
  const auto keep = [&](std::string_view name, std::string_view value, bool) {
    if (name == "kty") type = value;
    if (name == "crv") curve = value;
    if (name == "x") x = DecodeBase64(value).value_or("");
    if (name == "y") y = DecodeBase64(value).value_or("");
  };
  RETURN_IF_ERROR(At("the JWK", parser.ForEachMember(text, keep)));
  if (type != "EC") return BadInput("a JWK must be one key with kty \"EC\", not ", Quote(type));
  if (curve.empty() || x.empty() || x.size() != y.size()) {
    return BadInput("a JWK needs crv, and x and y in base64url and of equal length");
  }
  const std::string point = absl::StrCat("\x04", x, y);
  key.bytes.assign(point.begin(), point.end());
  key.curve = curve;
  return key;
}

}  // namespace

absl::StatusOr<std::string> DecodeSignature(ByteView saved) {
  if (crypto::HoldsPrivateKey(saved)) return BadInput("this is a private key, not a signature");
  const std::optional<SecretBytes> ascii = AsText(saved);
  // Other errors prove nothing: a binary signature may start as a mark does.
  if (!ascii && AsText(WithMissingMark(saved))) return SecretToUtf8(saved).status();
  if (!ascii) return std::string(AsString(saved));
  const std::string_view text = absl::StripAsciiWhitespace(AsString(*ascii));
  if (IsPem(text)) {
    ASSIGN_OR_RETURN(const auto blocks, crypto::ParsePem(AsBytes(text)));
    if (blocks.size() != 1 || !absl::StrContains(blocks[0].label, "SIGNATURE")) {
      return BadInput("the PEM text must be one SIGNATURE block");
    }
    return std::string(AsString(blocks[0].der));
  }
  return DecodeHexOrBase64(WithoutLabel(text));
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

absl::StatusOr<KeyData> DecodeKey(ByteView saved) {
  KeyData as_saved = {.bytes = {saved.begin(), saved.end()}};
  if (IsPem(AsString(saved))) return as_saved;
  ASSIGN_OR_RETURN(SecretBytes utf8, SecretToUtf8(saved));
  const std::string_view text = absl::StripAsciiWhitespace(AsString(utf8));
  if (text.starts_with('{')) return DecodeJwk(std::move(utf8));
  if (!crypto::IsAsciiText(text) || IsPem(text)) return as_saved;
  std::optional<SecretBytes> bytes = crypto::DecodeSecretHex(text);
  if (!bytes && crypto::DecodeSecretHex(text.substr(std::min<size_t>(1, text.size())))) {
    return BadInput("not PEM, DER or a JWK: the hex has an odd number of digits");
  }
  if (!bytes) bytes = crypto::DecodeSecretBase64(text);
  if (!bytes) return BadInput("not PEM, DER or a JWK: the text is neither hex nor base64");
  return KeyData{.bytes = *std::move(bytes)};
}

std::string ToHex(std::string_view bytes) { return absl::BytesToHexString(bytes); }

std::string ToText(std::string_view form, std::string_view bytes) {
  if (form == "base64url") return absl::WebSafeBase64Escape(bytes);
  return form == "base64" ? absl::Base64Escape(bytes) : ToHex(bytes);
}

}  // namespace pathseal::io
