// OpenSSH's public keys (RFC 5656), on one line or in the block of RFC 4716.
#pragma once

#include <string_view>

#include "absl/status/statusor.h"
#include "base/bytes.h"
#include "client/cli/io/key_data.h"

namespace pathseal::io {

bool IsSshText(std::string_view text);
absl::StatusOr<KeyData> DecodeSshText(std::string_view text);

// What their base64 holds.
bool IsSshBlob(ByteView blob);
absl::StatusOr<KeyData> DecodeSshBlob(ByteView blob);

}  // namespace pathseal::io
