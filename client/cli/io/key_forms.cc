#include "client/cli/io/key_forms.h"

#include <algorithm>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/escape.h"
#include "base/limits.h"
#include "base/status.h"
#include "base/unicode.h"
#include "client/cli/io/binary_keys.h"
#include "client/cli/io/pasted.h"
#include "client/cli/io/ssh_key.h"
#include "crypto/encoding/private_key_signs.h"
#include "crypto/encoding/public_key.h"
#include "crypto/encoding/secret_text.h"
#include "crypto/encoding/wrappings.h"

namespace pathseal::io {
namespace {

using Keys = absl::StatusOr<std::vector<Jwk>>;

Keys Only(absl::StatusOr<KeyData> key) {
  RETURN_IF_ERROR(key.status());
  return std::vector<Jwk>{{.key = std::move(key)}};
}

// Each layer of text around a key takes one of `layers`.
Keys DecodeLayers(ByteView saved, std::string_view curve, int layers) {
  const absl::StatusOr<SecretBytes> utf8 = SecretToUtf8(saved);
  const std::string_view start =
      utf8.ok() ? absl::StripLeadingAsciiWhitespace(AsString(*utf8)) : "";
  // Comments and JSON's strings need not be ASCII, but what stands before them is.
  const bool is_json =
      start.starts_with('{') && start.find("\":") != std::string_view::npos && IsUtf8(start);
  const bool is_text = !start.empty() && layers > 0 &&
                       (is_json || crypto::IsAsciiText(start.substr(0, 12)) ||
                        absl::StrContains(start, "-----BEGIN"));
  if (!is_text) {
    // A binary key may start as a byte-order mark does.
    if (!utf8.ok() && crypto::IsAsciiText(
                          AsString(SecretToUtf8(WithMissingMark(saved)).value_or(SecretBytes{0}))))
      return utf8.status();
    RETURN_IF_ERROR(crypto::RefuseEncryptedKey(saved));
    return Only(DecodeBinaryKey(saved, curve));
  }
  SecretBytes pasted = Unpaste(start);
  const std::string_view text = AsString(pasted);
  RETURN_IF_ERROR(crypto::RefuseEncryptedKey(pasted));
  if (absl::StrContains(text, "-----BEGIN")) return Only(KeyData{.bytes = WithoutEscapes(text)});
  if (text.starts_with('{') || text.starts_with('[')) {
    return DecodeJwks(std::move(pasted),
                      [&](ByteView inner) { return DecodeLayers(inner, curve, layers - 1); });
  }
  if (IsSshText(text)) return Only(DecodeSshText(text));
  if (text.starts_with("PuTTY-User-Key-File"))
    return BadInput("the key is in PuTTY's form; convert it with `puttygen -O private-openssh`");
  std::optional<SecretBytes> bytes = crypto::DecodeSecretHex(text);
  if (!bytes && crypto::DecodeSecretHex(text.substr(std::min<size_t>(1, text.size())))) {
    return BadInput("not PEM, DER or a JWK: the hex has an odd number of digits");
  }
  if (!bytes) bytes = crypto::DecodeSecretBase64(text);
  if (bytes) return DecodeLayers(*bytes, curve, layers - 1);
  // One in 150,000 bare points starts with twelve bytes of text.
  if (!crypto::IsAsciiText(text)) return Only(DecodeBinaryKey(saved, curve));
  return BadInput("not PEM, DER or a JWK: the text is neither hex nor base64");
}

bool IsPastedPrivateKey(ByteView saved) {
  // The second finds encrypted keys too, which do not decode.
  if (crypto::HoldsPrivateKey(saved) || crypto::HoldsPrivateKey(Unpaste(AsString(saved))))
    return true;
  const Keys keys = DecodeKeys(saved);
  return keys.ok() && std::ranges::any_of(*keys, [](const Jwk& each) {
           return each.key.ok() &&
                  (!each.key->scalar.empty() || crypto::HoldsPrivateKey(each.key->bytes));
         });
}

}  // namespace

bool HoldsPastedPrivateKey(ByteView saved) {
  if (IsPastedPrivateKey(saved)) return true;
  const SecretBytes text = SecretToUtf8(saved).value_or(SecretBytes());
  for (const std::string_view line : absl::StrSplit(AsString(text), '\n', absl::SkipWhitespace())) {
    if (IsPastedPrivateKey(AsBytes(line))) return true;
  }
  return false;
}

absl::StatusOr<std::vector<Jwk>> DecodeKeys(ByteView saved, std::string_view curve) {
  return DecodeLayers(saved, curve, 3);
}

absl::StatusOr<KeyData> DecodeKey(ByteView saved, std::string_view curve, std::string_view kid) {
  ASSIGN_OR_RETURN(std::vector<Jwk> keys, DecodeKeys(saved, curve));
  if (!kid.empty()) std::erase_if(keys, [&](const Jwk& each) { return each.kid != kid; });
  if (keys.empty()) return BadInput("no key has the kid ", Quote(kid));
  const auto is_usable = [](const Jwk& each) { return each.key.ok(); };
  if (std::ranges::any_of(keys, is_usable)) std::erase_if(keys, std::not_fn(is_usable));
  if (keys.size() == 1 || !is_usable(keys[0])) return std::move(keys[0].key);
  const auto quote = [](std::string* out, const Jwk& each) { *out += Quote(each.kid, 64); };
  return BadInput(
      "the set has ", keys.size(), " EC keys; choose one with --kid, such as ",
      absl::StrJoin(std::span(keys).first(std::min<size_t>(keys.size(), 5)), ", ", quote));
}

absl::Status CheckIsName(std::string_view key) {
  if (crypto::HoldsPrivateKey(AsBytes(key)))
    return BadInput("key holds a private key, where the name of a stored one belongs");
  // It is not quoted or sent, since it may be a private key in some other wrapping.
  if (key.size() > kLongestKeyName)
    return BadInput("key has ", key.size(), " bytes, and a stored key's name at most ",
                    kLongestKeyName);
  return absl::OkStatus();
}

absl::StatusOr<crypto::PublicKey> ToPublicKey(const KeyData& key, std::string_view curve) {
  absl::StatusOr<crypto::PublicKey> point =
      crypto::ParsePublicKey(key.bytes, key.curve.empty() ? curve : key.curve);
  if (!point.ok() || key.curve.empty() || curve.empty()) return point;
  return crypto::ParsePublicKey(AsBytes(crypto::EncodeSpki(*point)), curve);
}

}  // namespace pathseal::io
