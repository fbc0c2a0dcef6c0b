// The public key of a SubjectPublicKeyInfo or a certificate that FindKey has found.
#pragma once

#include "absl/status/statusor.h"
#include "crypto/encoding/container.h"
#include "crypto/scheme/keys.h"

namespace pathseal::crypto {

// INVALID_ARGUMENT for a private form.
absl::StatusOr<PublicKey> PublicKeyOf(const FoundKey& found);

}  // namespace pathseal::crypto
