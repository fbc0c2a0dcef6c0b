// The hops of BGPsec paths that have verified, so that each is verified once.
#pragma once

#include <array>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "base/bytes.h"
#include "crypto/base/secret.h"
#include "crypto/scheme/hash.h"
#include "crypto/scheme/packed_key.h"
#include "precompute/stats.h"

namespace pathseal::precompute {

// 128 bits of a hash under the cache's secret. Without that secret, nobody can look for a second
// hop with the same bits, or choose where a hop lands.
using HopId = std::array<uint32_t, 4>;

// Thread-safe. A batch takes the lock a few times. Memory grows with the hops, up to the budget;
// then the hops that were seen longest ago make room.
class HopCache {
 public:
  static constexpr uint32_t kKnown = UINT32_MAX, kInWork = kKnown - 1;

  explicit HopCache(size_t budget_bytes);

  // False with a budget too small for any hop. Then it must be given no hop.
  bool enabled() const { return !shards_.empty(); }

  // Needs a digest of SHA-256.
  HopId Identify(const crypto::PackedKey& key, ByteView digest, ByteView signature) const;

  // For each hop: kKnown, or else the position of the first hop of the batch that equals it. So
  // only the hops that name themselves need verifying.
  //
  // Batches that run side by side often share hops. So one may `claim` those that it will verify,
  // until it calls Release. Another that claims gets kInWork for them.
  std::vector<uint32_t> Look(std::span<const HopId> hops, bool claim = false);
  void Release(std::span<const HopId> claimed);

  // Waits until none of these is claimed, or for a tenth of a second. The caller must hold no
  // claim.
  void Await(std::span<const HopId> hops);

  // Only for hops that have verified.
  void Remember(std::span<const HopId> hops);

  HopCacheStats stats() const;

 private:
  // The bits are random already.
  struct Hash {
    size_t operator()(const HopId& id) const { return uint64_t{id[0]} << 32 | id[1]; }
  };
  // Each hop, and the batch that last had it. Shards are small, so that none takes long to grow or
  // to thin out.
  using Shard = absl::flat_hash_map<HopId, uint32_t, Hash>;

  // These need the lock.
  Shard& ShardOf(const HopId& id) { return shards_[id[2] * shards_.size() >> 32]; }
  void ForEach(std::span<const HopId> hops, auto visit);
  void DropOldest(Shard& shard);

  const size_t budget_bytes_;
  crypto::Secret<crypto::Digest> secret_;

  mutable std::mutex mutex_;
  std::vector<Shard> shards_;
  Shard claimed_;
  std::condition_variable released_;
  uint32_t batch_ = 0;  // It may wrap: only differences count.
  uint64_t hits_ = 0, misses_ = 0, evictions_ = 0;
};

}  // namespace pathseal::precompute
