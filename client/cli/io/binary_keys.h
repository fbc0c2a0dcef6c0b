// Keys that are bytes: points in their usual wrappings, COSE, and the blobs of SSH and Windows.
#pragma once

#include <string_view>

#include "absl/status/statusor.h"
#include "base/bytes.h"
#include "client/cli/io/key_data.h"

namespace pathseal::io {

// A point that does not name its curve needs `curve`. Other bytes, such as DER, pass unchanged.
absl::StatusOr<KeyData> DecodeBinaryKey(ByteView bytes, std::string_view curve);

// Each may have lost its leading zeros, or gained one for a sign.
absl::StatusOr<KeyData> FromCoordinates(std::string_view curve, ByteView x, ByteView y);

}  // namespace pathseal::io
