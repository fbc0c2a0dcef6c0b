// The wrappings in which programs keep a private key encrypted.
#pragma once

#include "absl/status/status.h"
#include "base/bytes.h"

namespace pathseal::crypto {

// An error that names the wrapping, and how to undo it. For bytes or UTF-8; it knows all but the
// forms in DER, which show when they are parsed.
absl::Status RefuseEncryptedKey(ByteView saved);

}  // namespace pathseal::crypto
