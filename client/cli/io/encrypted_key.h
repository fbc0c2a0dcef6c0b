// Encrypted PKCS #8 (RFC 5958), which the client opens so that no passphrase is sent.
#pragma once

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "base/bytes.h"
#include "base/wiping.h"

namespace pathseal::io {

// The DER of such a key, if `key` is that or PEM with one in it.
std::optional<SecretBytes> FindEncryptedPkcs8(ByteView key);

// The first line of the file. With an empty path, it asks on the terminal.
absl::StatusOr<SecretBytes> ReadPassphrase(const std::string& path);

absl::StatusOr<SecretBytes> DecryptPkcs8(ByteView der, ByteView passphrase);

}  // namespace pathseal::io
