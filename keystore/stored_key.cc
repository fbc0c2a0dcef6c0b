#include "keystore/stored_key.h"

#include <algorithm>
#include <cstddef>
#include <utility>
#include <variant>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/escape.h"
#include "base/status.h"
#include "crypto/curves/registry.h"
#include "crypto/encoding/key_file.h"

namespace pathseal::keystore {

using absl::InvalidArgumentError;

std::string_view PurposeName(Purpose purpose) {
  switch (purpose) {
    case Purpose::kSign:
      return "SIGN";
    case Purpose::kEcdh:
      return "ECDH";
    case Purpose::kBgpsec:
      return "BGPSEC";
    case Purpose::kVerify:
      return "VERIFY";
    default:
      return "";
  }
}

StoredKey::StoredKey(std::string name, Purpose purpose, uint32_t asn, const crypto::PublicKey& key)
    : name(std::move(name)), purpose(purpose), asn(asn), public_key(key), ski(key.ComputeSki()) {}

StoredKey::StoredKey(std::string name, Purpose purpose, uint32_t asn, crypto::PrivateKey key)
    : StoredKey(std::move(name), purpose, asn, key.public_key()) {
  fingerprint = key.ComputeFingerprint();
  private_key = std::move(key);
}

absl::StatusOr<StoredKey> ImportKey(std::string_view name, ByteView data, Purpose purpose,
                                    uint32_t asn, crypto::Backend backend) {
  absl::StatusOr<crypto::AnyKey> key =
      crypto::WipingStack(kKeyStackBytes, [&] { return crypto::ParseKeyFile(data, backend); });
  RETURN_IF_ERROR(key.status());
  const auto* public_key = std::get_if<crypto::PublicKey>(&*key);
  if (purpose == Purpose::kUnspecified) purpose = public_key ? Purpose::kVerify : Purpose::kSign;
  if (public_key != nullptr) return StoredKey(std::string(name), purpose, asn, *public_key);
  return StoredKey(std::string(name), purpose, asn, std::get<crypto::PrivateKey>(std::move(*key)));
}

absl::Status CheckKeyName(std::string_view name) {
  constexpr size_t kLongest = 128;
  const auto may_start = [](char c) { return absl::ascii_islower(c) || absl::ascii_isdigit(c); };
  const auto may_follow = [&](char c) { return may_start(c) || c == '.' || c == '_' || c == '-'; };
  if (name.empty()) return InvalidArgumentError("the key name is empty");
  // Not quoted: it may be a key that was pasted into the wrong field.
  if (name.size() > kLongest) {
    return InvalidArgumentError(
        absl::StrCat("the key name has ", name.size(), " bytes; the limit is ", kLongest));
  }
  if (may_start(name.front()) && std::ranges::all_of(name, may_follow)) return absl::OkStatus();
  return InvalidArgumentError(absl::StrCat(
      "the key name ", Quote(name),
      " is not allowed: use a-z, 0-9, '.', '_' and '-', and start with a letter or digit"));
}

absl::Status CheckKey(const StoredKey& key) {
  RETURN_IF_ERROR(CheckKeyName(key.name));
  const std::string_view purpose = PurposeName(key.purpose);
  if (purpose.empty()) {
    return InvalidArgumentError(absl::StrCat("unknown key purpose ", key.purpose));
  }
  if (key.purpose == Purpose::kVerify && key.private_key) {
    return InvalidArgumentError("a VERIFY key has no private half; import a public key instead");
  }
  if (key.purpose != Purpose::kVerify && !key.private_key) {
    return InvalidArgumentError(
        absl::StrCat("the purpose ", purpose, " needs a private key, but this one is public"));
  }
  if (key.purpose != Purpose::kBgpsec) {
    if (key.asn == 0) return absl::OkStatus();
    return InvalidArgumentError(
        absl::StrCat("only a BGPSEC key has an AS number; this one's purpose is ", purpose));
  }
  if (key.asn == 0) return InvalidArgumentError("a BGPSEC key needs its AS number, which is not 0");
  if (&key.curve() != &crypto::P256()) {
    return InvalidArgumentError(
        absl::StrCat("BGPsec uses P-256 alone (RFC 8608), not ", key.curve().name));
  }
  return absl::OkStatus();
}

}  // namespace pathseal::keystore
