// Public keys in the forms that other programs exchange.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "base/bytes.h"
#include "crypto/scheme/keys.h"

namespace pathseal::crypto {

// Takes a SEC 1 point, or a SubjectPublicKeyInfo or X.509 certificate in DER or PEM. A point needs
// `curve_name`; any other form must agree with it, if it is given. A certificate is not validated.
// Every error is INVALID_ARGUMENT.
absl::StatusOr<PublicKey> ParsePublicKey(ByteView data, std::string_view curve_name = {});

// Takes a SEC 1 point, or one in the hybrid form of X9.62, which some key files have.
absl::StatusOr<PublicKey> ParsePoint(const Curve& curve, ByteView point);

// Takes a DER SubjectPublicKeyInfo and nothing else.
absl::StatusOr<PublicKey> ParseSpki(ByteView der);

// The DER SubjectPublicKeyInfo, with a named curve and the point uncompressed.
std::string EncodeSpki(const PublicKey& key);

}  // namespace pathseal::crypto
