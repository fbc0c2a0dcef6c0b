// Keys in the forms in which people save and paste them. A key may be private: every copy is wiped.
#pragma once

#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "base/bytes.h"
#include "client/cli/io/jwk.h"
#include "client/cli/io/key_data.h"
#include "crypto/scheme/keys.h"

namespace pathseal::io {

// Takes DER, PEM, a JWK or a set, OpenSSH's two public forms, COSE, and points; also in hex or
// base64, and as pasted out of JSON or a shell's variable. A bare point needs `curve`. Only a set
// gives several, and a set's keys that cannot be used have their cause.
absl::StatusOr<std::vector<Jwk>> DecodeKeys(ByteView saved, std::string_view curve = {});

// The same, for a set's one usable key, or the one that has `kid`.
absl::StatusOr<KeyData> DecodeKey(ByteView saved, std::string_view curve = {},
                                  std::string_view kid = {});

// As crypto::HoldsPrivateKey, and also in any form that DecodeKeys takes, whole or on one line, as
// in a file of variables.
bool HoldsPastedPrivateKey(ByteView saved);

// For the name of a stored key. A private key that has strayed there must be neither sent nor
// shown.
absl::Status CheckIsName(std::string_view key);

// Of a private JWK or COSE key, it takes the public half. `curve` must agree, if it is given.
absl::StatusOr<crypto::PublicKey> ToPublicKey(const KeyData& key, std::string_view curve = {});

}  // namespace pathseal::io
