// The key that encrypts the key store.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>

#include "absl/status/statusor.h"
#include "base/bytes.h"
#include "base/wiping.h"
#include "crypto/base/secret.h"

namespace pathseal::keystore {

// AES-256-GCM, under a key that HKDF-SHA-256 derives from the operator's secret. Thread-safe.
class StoreKey {
 public:
  static constexpr size_t kMinSecretSize = 32;

  // The secret is random bytes, or random text such as hex. Text is not decoded, and reads the same
  // with any byte-order mark and surrounding white space, and as UTF-16.
  static absl::StatusOr<StoreKey> FromSecret(ByteView saved);
  static absl::StatusOr<StoreKey> FromFile(const std::filesystem::path& path);

  // Public. It tells a wrong key from a changed file.
  ByteView id() const { return ByteView(*derived_).subspan(kKeySize, kIdSize); }

  // A nonce, the ciphertext and the tag, which also covers `context`.
  SecretBytes Seal(ByteView context, ByteView secret) const;
  std::optional<SecretBytes> Open(ByteView context, ByteView sealed) const;

 private:
  static constexpr size_t kKeySize = 32, kIdSize = 16;

  StoreKey() = default;

  // The key of the cipher, the identifier, and the key that makes nonces.
  crypto::Secret<std::array<uint8_t, 2 * kKeySize + kIdSize>> derived_;
};

}  // namespace pathseal::keystore
