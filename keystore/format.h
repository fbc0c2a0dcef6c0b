// The bytes of a key file. Numbers are big-endian; a field is a 2-byte length and that many bytes.
//
//   "pathseal-key"  12 bytes
//   version          2 bytes: 1 for a plain file, 2 for an encrypted one
//   purpose          1 byte
//   AS number        4 bytes
//   name             field
//   curve            field: its name in the API
//   public key       field: the uncompressed point
//   store key        field, in version 2 only: its identifier
//   private key      field: the scalar, or nothing; in version 2 sealed, and bound to all above
//   checksum        32 bytes: SHA-256 of all the above
//
// Every version keeps the first two entries and the last.
#pragma once

#include "absl/status/statusor.h"
#include "base/bytes.h"
#include "base/wiping.h"
#include "crypto/base/backend.h"
#include "crypto/base/secret.h"
#include "keystore/store_key.h"
#include "keystore/stored_key.h"

namespace pathseal::keystore {

// In both, a null `store_key` stands for a plain file.
SecretBytes Serialize(const StoredKey& key, const StoreKey* store_key);

bool HasStoreFormat(ByteView file);

// The result passes CheckKey. UNAUTHENTICATED if the file is whole, but not under `store_key`.
absl::StatusOr<StoredKey> Deserialize(ByteView file, const StoreKey* store_key,
                                      crypto::Backend backend);

}  // namespace pathseal::keystore
