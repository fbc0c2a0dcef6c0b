// A named key, and the rules that every one of them obeys.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "crypto/scheme/keys.h"

namespace pathseal::keystore {

// Numbered as in the API and in key files.
enum class Purpose : int32_t { kUnspecified = 0, kSign = 1, kEcdh = 2, kBgpsec = 3, kVerify = 4 };

// "SIGN", "ECDH", "BGPSEC" or "VERIFY"; empty for any other value.
std::string_view PurposeName(Purpose purpose);

struct StoredKey {
  StoredKey(std::string name, Purpose purpose, uint32_t asn, const crypto::PublicKey& key);
  StoredKey(std::string name, Purpose purpose, uint32_t asn, crypto::PrivateKey key);

  const crypto::Curve& curve() const { return public_key.curve(); }

  std::string name;
  Purpose purpose;
  uint32_t asn;  // Zero unless the purpose is kBgpsec.
  crypto::PublicKey public_key;
  crypto::Ski ski;
  std::optional<crypto::PrivateKey> private_key;  // Empty just when the purpose is kVerify.
  crypto::Fingerprint fingerprint{};              // Of the private key.
};

// Keeps a key alive for the call that uses it, even if it is deleted meanwhile.
using KeyHandle = std::shared_ptr<const StoredKey>;

// Of stack that key files and hash states pass through, which callers' own wiping does not reach.
inline constexpr size_t kKeyStackBytes = 16 << 10;

// From a file as ParseKeyFile takes it. The purpose defaults to kSign, or kVerify for a public key.
// The result may fail CheckKey.
absl::StatusOr<StoredKey> ImportKey(std::string_view name, ByteView data, Purpose purpose,
                                    uint32_t asn, crypto::Backend backend);

// Names match [a-z0-9][a-z0-9._-]{0,127}, so they are safe in paths, logs and labels.
absl::Status CheckKeyName(std::string_view name);

// Checks the name, and that purpose, AS, curve and private half fit together.
absl::Status CheckKey(const StoredKey& key);

}  // namespace pathseal::keystore
