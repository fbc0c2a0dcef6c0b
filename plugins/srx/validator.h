// Validates routes in the host's process, with the keys that the host has given.
#pragma once

#include <atomic>
#include <bitset>
#include <cstdint>
#include <memory>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "plugins/shared_lock.h"
#include "plugins/srx/api.h"
#include "rpki/router_key.h"

namespace pathseal::srx {

// Thread-safe.
class Validator {
 public:
  Validator();
  ~Validator();

  // A key counts for as long as any source has it. Remove says whether this one had it.
  absl::Status Add(uint32_t asn, ByteView ski, ByteView spki, uint8_t source);
  bool Remove(uint32_t asn, const crypto::Ski& ski, uint8_t source);
  void RemoveAll(uint8_t source);

  // Also frees the tables and the known hops.
  void Clear();

  // The verdict as bits of a status: 0 for valid. Fills `data.hashed` for any path.
  absl::StatusOr<uint32_t> Validate(Validation& data);

 private:
  struct Trusted {
    rpki::RouterKey key;
    std::bitset<256> sources;
  };
  struct Caches;

  plugins::SharedLock lock_;
  absl::flat_hash_map<std::pair<uint32_t, crypto::Ski>, Trusted> keys_;
  std::unique_ptr<Caches> caches_;
  // An exception may have left the caches half changed.
  std::atomic<bool> needs_new_caches_ = true;
};

}  // namespace pathseal::srx
