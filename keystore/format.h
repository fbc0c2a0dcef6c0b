// The bytes of a key file. Numbers are big-endian; a field is a 2-byte length and that many bytes.
//
//   "pathseal-key"  12 bytes
//   version          2 bytes, 1
//   purpose          1 byte
//   AS number        4 bytes
//   name             field
//   curve            field: its name in the API
//   public key       field: the uncompressed point
//   private key      field: the scalar, or nothing
//   checksum        32 bytes: SHA-256 of all the above
//
// Every version keeps the first two entries and the last. The secret follows everything that
// describes it, so an encrypting version can seal it with the bytes before it as associated data.
#pragma once

#include "absl/status/statusor.h"
#include "crypto/base/backend.h"
#include "crypto/base/bytes.h"
#include "crypto/base/secret.h"
#include "keystore/stored_key.h"

namespace pathseal::keystore {

crypto::SecretBytes Serialize(const StoredKey& key);

// The result passes CheckKey.
absl::StatusOr<StoredKey> Deserialize(ByteView file, crypto::Backend backend);

}  // namespace pathseal::keystore
