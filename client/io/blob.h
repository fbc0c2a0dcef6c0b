// Signatures, keys and digests in the forms in which people save them.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "base/bytes.h"
#include "crypto/base/secret.h"

namespace pathseal::io {

// Tells hex from base64 by their characters, which is safe from about 16 bytes up.
absl::StatusOr<std::string> FromHexOrBase64(std::string_view text);

// Takes binary, hex, base64, PEM and the output of `openssl dgst -hex`.
absl::StatusOr<std::string> DecodeSignature(ByteView saved);

struct KeyData {
  crypto::SecretBytes bytes;   // As the server takes it: DER, PEM or a SEC 1 point.
  std::string curve;           // Set if the key came as a JWK.
  crypto::SecretBytes scalar;  // Of a private JWK.
};

// Takes those three, hex or base64 of any of them, and a JWK. The key may be private: every copy
// is wiped.
absl::StatusOr<KeyData> DecodeKey(ByteView saved);

std::string ToHex(std::string_view bytes);

// `form` is "base64", "base64url" (unpadded, as in a JWT), or else hex.
std::string ToText(std::string_view form, std::string_view bytes);

}  // namespace pathseal::io
