#include "client/io/blob.h"

#include <algorithm>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "base/status.h"
#include "client/io/json.h"
#include "crypto/encoding/pem.h"
#include "crypto/encoding/text.h"

namespace pathseal::io {
namespace {

// Empty for binary data, which never passes for ASCII at the sizes of keys and signatures.
std::optional<std::string> AsText(const std::string& saved) {
  absl::StatusOr<std::string> text = crypto::ToUtf8(saved);
  const auto is_text = [](char c) { return absl::ascii_isprint(c) || absl::ascii_isspace(c); };
  if (!text.ok() || !std::ranges::all_of(*text, is_text)) return std::nullopt;
  absl::StripAsciiWhitespace(&*text);
  return *std::move(text);
}

bool IsPem(std::string_view text) { return absl::StrContains(text, "-----BEGIN"); }

// RFC 7518, section 6.2.1.
absl::StatusOr<KeyData> DecodeJwk(std::string_view text) {
  std::string type, curve, x, y;
  JsonParser parser;
  const auto keep = [&](std::string_view name, std::string_view value) {
    if (name == "kty") type = value;
    if (name == "crv") curve = value;
    if (name == "x") x = crypto::DecodeBase64(value).value_or("");
    if (name == "y") y = crypto::DecodeBase64(value).value_or("");
  };
  RETURN_IF_ERROR(At("the JWK", parser.ForEachMember(text, keep)));
  if (type != "EC")
    return BadInput("a JWK must be one key with kty \"EC\", not ", crypto::Quote(type));
  if (curve.empty() || x.empty() || x.size() != y.size()) {
    return BadInput("a JWK needs crv, and x and y in base64url and of equal length");
  }
  return KeyData{.bytes = absl::StrCat("\x04", x, y), .curve = curve};
}

}  // namespace

absl::StatusOr<std::string> FromHexOrBase64(std::string_view text) {
  if (std::optional<std::string> bytes = crypto::DecodeHex(text)) return *std::move(bytes);
  if (std::ranges::all_of(absl::StripAsciiWhitespace(text), absl::ascii_isxdigit)) {
    return BadInput("the hex has an odd number of digits");
  }
  if (std::optional<std::string> bytes = crypto::DecodeBase64(text)) return *std::move(bytes);
  return BadInput("the text is neither hex nor base64");
}

absl::StatusOr<std::string> DecodeSignature(std::string saved) {
  const std::optional<std::string> text = AsText(saved);
  if (!text) return saved;
  if (IsPem(*text)) {
    ASSIGN_OR_RETURN(const auto blocks, crypto::ParsePem(AsBytes(*text)));
    if (blocks.size() != 1 || !absl::StrContains(blocks[0].label, "SIGNATURE")) {
      return BadInput("the PEM text must be one SIGNATURE block");
    }
    return std::string(AsString(blocks[0].der));
  }
  // OpenSSL prints "EC-SHA2-256(file)= 3045...".
  const size_t label = text->rfind(")= ");
  return FromHexOrBase64(
      std::string_view(*text).substr(label == std::string::npos ? 0 : label + 3));
}

absl::StatusOr<KeyData> DecodeKey(std::string saved) {
  // DER and PEM, the forms that private keys come in, pass without being decoded here.
  if (!IsPem(saved)) {
    ASSIGN_OR_RETURN(const std::string json, crypto::ToUtf8(saved));
    if (absl::StripLeadingAsciiWhitespace(json).starts_with('{')) return DecodeJwk(json);
    if (const std::optional<std::string> text = AsText(saved); text && !IsPem(*text)) {
      ASSIGN_OR_RETURN(saved, At("not PEM, DER or a JWK", FromHexOrBase64(*text)));
    }
  }
  return KeyData{.bytes = std::move(saved)};
}

std::string ToHex(std::string_view bytes) { return absl::BytesToHexString(bytes); }

std::string ToText(std::string_view form, std::string_view bytes) {
  if (form == "base64url") return absl::WebSafeBase64Escape(bytes);
  return form == "base64" ? absl::Base64Escape(bytes) : ToHex(bytes);
}

}  // namespace pathseal::io
