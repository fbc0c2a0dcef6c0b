// The bytes of a key file. Numbers are big-endian; a field is a 2-byte length and that many bytes.
//
//   "pathseal-key"  12 bytes
//   format           2 bytes: 3
//   purpose          1 byte
//   AS number        4 bytes
//   name             field
//   curve            field: its name in the API
//   disabled         1 byte
//   versions         1 byte: how many follow
//     public key       field: the uncompressed point
//     state            1 byte
//     dates            3 times 8 bytes: created, activated and retired
//     id               field
//     certificates     1 byte, and a field for each
//   store key        field: its identifier, or nothing in a plain file
//   private keys     field, with a field for each version: its scalar, or nothing. With a store
//                    key it is sealed, and bound to all above
//   checksum        32 bytes: SHA-256 of all the above
//
// Formats 1 (plain) and 2 (sealed) are only read. They have one version: after the curve come its
// public key, in format 2 the store key, and then a field with the bare scalar.
//
// Every format keeps the first two entries and the last.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>

#include "absl/status/statusor.h"
#include "base/bytes.h"
#include "base/wiping.h"
#include "crypto/base/backend.h"
#include "crypto/base/secret.h"
#include "keystore/store_key.h"
#include "keystore/stored_key.h"

namespace pathseal::keystore {

// It holds a key that is at every limit.
inline constexpr size_t kLargestKeyFile = 1 << 20;

// In both, a null `store_key` stands for a plain file.
SecretBytes Serialize(const StoredKey& key, const StoreKey* store_key);

bool HasStoreFormat(ByteView file);

// The result passes CheckKey. UNAUTHENTICATED if the file is whole, but not under `store_key`.
// `written` dates a key whose format has no dates.
absl::StatusOr<StoredKey> Deserialize(ByteView file, const StoreKey* store_key,
                                      crypto::Backend backend, int64_t written = 0);

// When a file was last written, in Unix time; 0 if that is not known.
int64_t WrittenAt(const std::filesystem::path& path);

}  // namespace pathseal::keystore
