// The steps in the life of a key's versions. Each changes a copy of the key, which must then pass
// CheckKey. `now` is in Unix time.
//
//   staged -> active <-> previous
//      |                    |
//      +-----> retired <----+
#pragma once

#include <cstdint>
#include <span>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/bytes.h"
#include "keystore/stored_key.h"

namespace pathseal::keystore {

// The version with this SKI. FAILED_PRECONDITION if the key has none, or has retired it.
absl::StatusOr<const Version*> FindVersion(const StoredKey& key, ByteView ski);

// The version that a change has concerned.
using Changed = absl::StatusOr<crypto::Ski>;

// A BGPSEC key's is staged in any case, since nobody would trust it yet.
Changed AddVersion(StoredKey& key, PairHandle pair, bool stage, int64_t now);

// An empty SKI stands for the staged version.
Changed Activate(StoredKey& key, ByteView ski, int64_t now);

// Drops its private half and its certificates.
Changed Retire(StoredKey& key, ByteView ski, int64_t now);

// Gives `saved`, in PEM or DER and in any order, to the version that it certifies.
Changed KeepChain(StoredKey& key, ByteView saved);

// INVALID_ARGUMENT unless these name every version that is not retired, and no other key.
absl::Status CheckNamesEveryVersion(const StoredKey& key, std::span<const ByteView> skis);

}  // namespace pathseal::keystore
