// Key files as users bring them, public or private.
#pragma once

#include <variant>

#include "absl/status/statusor.h"
#include "base/bytes.h"
#include "base/wiping.h"
#include "crypto/base/backend.h"
#include "crypto/base/secret.h"
#include "crypto/scheme/keys.h"

namespace pathseal::crypto {

using AnyKey = std::variant<PublicKey, PrivateKey>;

// Takes PKCS #8, SEC 1, a SubjectPublicKeyInfo or a certificate, in DER or PEM. Among several PEM
// blocks the private key wins. Every error is INVALID_ARGUMENT and quotes no key material.
absl::StatusOr<AnyKey> ParseKeyFile(ByteView data, Backend backend);

// Unencrypted PKCS #8, in DER: for a client that imports a key of its own making.
SecretBytes EncodePkcs8(const PrivateKey& key);

}  // namespace pathseal::crypto
