// JSON Web Keys and their sets (RFC 7517 and 7518), as real producers write them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "base/bytes.h"
#include "client/cli/io/key_data.h"

namespace pathseal::io {

struct Jwk {
  absl::StatusOr<KeyData> key;  // Or why it cannot be used.
  std::string kid, alg;
  bool verifies = true;  // False if `use` or `key_ops` is for something else.
};

using DecodeText = absl::FunctionRef<absl::StatusOr<std::vector<Jwk>>(ByteView)>;

// Takes a key, a set, an array of keys, or a service's answer with one of those in it, or with a
// string for `decode_text`. There is at least one. A key alone that cannot be used is an error.
absl::StatusOr<std::vector<Jwk>> DecodeJwks(SecretBytes json, DecodeText decode_text);

}  // namespace pathseal::io
