// Signatures, keys and digests in the forms in which people save them.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "base/bytes.h"
#include "base/wiping.h"
#include "crypto/base/secret.h"

namespace pathseal::io {

// Takes binary, hex, base64, PEM and the output of `openssl dgst -hex`.
absl::StatusOr<std::string> DecodeSignature(ByteView saved);

// Takes hex, base64, and a line of `sha256sum` and its kin or of `openssl dgst`.
absl::StatusOr<std::string> DecodeDigest(std::string_view text);

struct KeyData {
  SecretBytes bytes;   // As the server takes it: DER, PEM or a SEC 1 point.
  std::string curve;   // Set if the key came as a JWK.
  SecretBytes scalar;  // Of a private JWK.
};

// Takes those three, hex or base64 of any of them, and a JWK. The key may be private: every copy
// is wiped.
absl::StatusOr<KeyData> DecodeKey(ByteView saved);

std::string ToHex(std::string_view bytes);

// `form` is "base64", "base64url" (unpadded, as in a JWT), or else hex.
std::string ToText(std::string_view form, std::string_view bytes);

}  // namespace pathseal::io
