// Signatures and digests in the forms in which people save them.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "base/bytes.h"

namespace pathseal::io {

// Takes binary, hex, base64, PEM and the output of `openssl dgst -hex`.
absl::StatusOr<std::string> DecodeSignature(ByteView saved);

// Takes hex and base64. The error names a service's wrapper, if it sees one.
absl::StatusOr<std::string> DecodeSignatureText(std::string_view text);

// Takes hex, base64, and a line of `sha256sum` and its kin or of `openssl dgst`.
absl::StatusOr<std::string> DecodeDigest(std::string_view text);

std::string ToHex(std::string_view bytes);

// `form` is "base64", "base64url" (unpadded, as in a JWT), or else hex.
std::string ToText(std::string_view form, std::string_view bytes);

}  // namespace pathseal::io
