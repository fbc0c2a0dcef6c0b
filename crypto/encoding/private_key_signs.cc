#include "crypto/encoding/private_key_signs.h"

#include <algorithm>
#include <array>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "base/unicode.h"
#include "base/wiping.h"
#include "crypto/encoding/der.h"
#include "crypto/encoding/secret_text.h"

namespace pathseal::crypto {
namespace {

bool IsPrivateDer(ByteView data) {
  if (data.size() < 2 || data[0] != der::kSequence) return false;
  // The outer length is passed over: PKCS #12 may leave it open, and the file may be cut short.
  const size_t header = 2 + (data[1] & 0x80 ? data[1] & 0x7f : 0);
  der::Reader fields(data.subspan(std::min(header, data.size())));
  // Encrypted PKCS #8 starts with a scheme from RSA's arc of identifiers, 1.2.840.113549.
  if (const std::optional<ByteView> scheme = fields.Read(der::kSequence)) {
    return fields.NextIs(der::kOctetString) &&
           AsString(*scheme).find("\x2a\x86\x48\x86\xf7\x0d") == 2;
  }
  // The others start with a small version. So may a forged signature, but that has two numbers.
  const std::optional<ByteView> version = fields.Read(der::kInteger);
  if (!version || version->size() != 1 || (*version)[0] > 3) return false;
  return fields.NextIs(der::kOctetString) || fields.NextIs(der::kSequence) ||
         (fields.Read(der::kInteger) && fields.NextIs(der::kInteger));
}

// A small CBOR map with the type EC2, and with a string of bytes under -4, its d (RFC 9053).
bool IsPrivateCose(ByteView data) {
  const std::string_view bytes = AsString(data);
  if (data.empty() || data[0] < 0xa3 || data[0] > 0xa9 || !absl::StrContains(bytes, "\1\2"))
    return false;
  return std::ranges::any_of(std::array<char, 3>{32, 48, 66}, [&](char size) {
    return absl::StrContains(bytes, std::string{0x23, 0x58, size});
  });
}

bool IsPrivateText(std::string_view text) {
  constexpr std::string_view kStoreMagic("pathseal-key\0", 13);  // With its format's high byte.
  return absl::StrContains(text, "PRIVATE KEY-----") ||
         absl::StrContains(text, "PRIVATE KEY BLOCK-----") || text.starts_with(kStoreMagic) ||
         text.starts_with("PuTTY-User-Key-File") ||
         (absl::StrContainsIgnoreCase(text, R"("kty")") && FindPrivateMember(text));
}

bool IsPrivate(ByteView data) {
  return IsPrivateDer(data) || IsPrivateCose(data) || IsPrivateText(AsString(data));
}

}  // namespace

bool HoldsPrivateKey(ByteView saved) {
  if (IsPrivate(saved)) return true;
  const absl::StatusOr<SecretBytes> text = SecretToUtf8(WithMissingMark(saved));
  if (!text.ok()) return false;
  std::optional<SecretBytes> decoded = DecodeSecretHex(AsString(*text));
  if (!decoded) decoded = DecodeSecretBase64(AsString(*text));
  return IsPrivateText(AsString(*text)) || (decoded && IsPrivate(*decoded));
}

std::optional<std::string_view> FindPrivateMember(std::string_view json) {
  const auto take = [&](std::string_view mark) {
    json = absl::StripLeadingAsciiWhitespace(json);
    return absl::ConsumePrefix(&json, mark);
  };
  for (size_t at = 0; (at = json.find('"')) != std::string_view::npos;) {
    json.remove_prefix(at + 1);
    if (json.size() < 2 || json[1] != '"' || !(take("d\"") || take("D\""))) continue;
    if (take(":") && take("\"")) return json.substr(0, json.find('"'));
  }
  return std::nullopt;
}

}  // namespace pathseal::crypto
