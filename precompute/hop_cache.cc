#include "precompute/hop_cache.h"

#include <algorithm>
#include <chrono>
#include <cstring>
#include <utility>

#include "crypto/scheme/random.h"

namespace pathseal::precompute {
namespace {

// Abseil's tables have one slot less than a power of two, and a byte beside each. They grow when
// seven eighths are full, which a shard never is.
constexpr size_t kShardSlots = 8191, kMostHopsInShard = 7160;
constexpr size_t kSlotBytes = sizeof(std::pair<HopId, uint32_t>) + 1;

// The heap may keep the smaller tables that the shards have outgrown: a quarter more.
constexpr size_t kShardBytes = kShardSlots * kSlotBytes * 5 / 4;

ByteView BytesOfValue(const auto& value) {
  return {reinterpret_cast<const uint8_t*>(&value), sizeof value};
}

}  // namespace

HopCache::HopCache(size_t budget_bytes)
    : budget_bytes_(budget_bytes), shards_(budget_bytes / kShardBytes) {
  *secret_ = crypto::ComputeDigest(crypto::Hash::kSha256, {BytesOfValue(*crypto::DrawEntropy())});
}

// Only the last part varies in length, so different hops give different inputs. With the key
// compressed, they fit three of SHA-256's blocks.
HopId HopCache::Identify(const crypto::PackedKey& key, ByteView digest, ByteView signature) const {
  const uint8_t y_bit = key.y_bit();
  const crypto::Digest hash = crypto::ComputeDigest(
      crypto::Hash::kSha256,
      {secret_->view(), BytesOfValue(key.x()), {&y_bit, 1}, digest, signature});
  HopId id;
  std::memcpy(id.data(), hash.bytes.data(), sizeof id);
  return id;
}

// Calls visit(i, shard) for each hop.
void HopCache::ForEach(std::span<const HopId> hops, auto visit) {
  constexpr size_t kAhead = 12;  // Lookups that cover a read from memory.
  for (size_t i = 0; i < hops.size(); ++i) {
    if (i + kAhead < hops.size()) ShardOf(hops[i + kAhead]).prefetch(hops[i + kAhead]);
    visit(i, ShardOf(hops[i]));
  }
}

std::vector<uint32_t> HopCache::Look(std::span<const HopId> hops, bool claim) {
  std::vector<uint32_t> firsts(hops.size(), kKnown);
  Shard unknown(hops.size());
  const std::lock_guard lock(mutex_);
  ++batch_;
  size_t in_work = 0;
  ForEach(hops, [&](size_t i, Shard& shard) {
    if (const auto known = shard.find(hops[i]); known != shard.end()) {
      known->second = batch_;
    } else if (claim && claimed_.contains(hops[i])) {
      firsts[i] = kInWork;
      ++in_work;
    } else {
      firsts[i] = unknown.try_emplace(hops[i], i).first->second;
    }
  });
  if (claim) claimed_.insert(unknown.begin(), unknown.end());
  hits_ += hops.size() - unknown.size() - in_work;
  misses_ += unknown.size();
  return firsts;
}

void HopCache::Release(std::span<const HopId> claimed) {
  const std::lock_guard lock(mutex_);
  for (const HopId& hop : claimed) claimed_.erase(hop);
  released_.notify_all();
}

void HopCache::Await(std::span<const HopId> hops) {
  std::unique_lock lock(mutex_);
  released_.wait_for(lock, std::chrono::milliseconds(100), [&] {
    while (!hops.empty() && !claimed_.contains(hops.front())) hops = hops.subspan(1);
    return hops.empty();
  });
}

void HopCache::Remember(std::span<const HopId> hops) {
  if (hops.empty()) return;
  const std::lock_guard lock(mutex_);
  ForEach(hops, [&](size_t i, Shard& shard) {
    if (shard.size() == kMostHopsInShard) DropOldest(shard);
    shard[hops[i]] = batch_;
  });
}

// A quarter at once, so that the work is small for each. Erasing would leave marks, for which the
// table might grow, so it is filled anew.
void HopCache::DropOldest(Shard& shard) {
  std::vector<std::pair<HopId, uint32_t>> hops(shard.begin(), shard.end());
  const auto kept = hops.begin() + hops.size() * 3 / 4;
  std::ranges::nth_element(hops, kept, {}, [&](const auto& hop) { return batch_ - hop.second; });
  shard.erase(shard.begin(), shard.end());
  shard.insert(hops.begin(), kept);
  evictions_ += hops.end() - kept;
}

HopCacheStats HopCache::stats() const {
  const std::lock_guard lock(mutex_);
  HopCacheStats stats{
      .hits = hits_, .misses = misses_, .evictions = evictions_, .budget_bytes = budget_bytes_};
  for (const Shard& shard : shards_) {
    stats.hops += shard.size();
    stats.bytes += shard.empty() ? 0 : shard.capacity() * kSlotBytes;
  }
  return stats;
}

}  // namespace pathseal::precompute
