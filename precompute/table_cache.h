// Per-key tables, earned by use and kept within a memory budget.
#pragma once

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "crypto/base/backend.h"
#include "crypto/scheme/key_table.h"
#include "crypto/scheme/keys.h"
#include "precompute/stats.h"
#include "precompute/table_store.h"
#include "precompute/tiers.h"
#include "precompute/use_counts.h"

namespace pathseal::precompute {

// One key of a batch.
struct KeyUse {
  const crypto::PublicKey* key;
  uint32_t count;          // Of its verifications in the batch.
  crypto::KeyTable table;  // The result, and its tier.
  size_t tier = 0;
};

// Thread-safe. A batch takes the lock two or three times, and never builds or waits under it.
class TableCache {
 public:
  // Every so many verifications all counts of uses are halved: about one full BGP table's worth.
  static constexpr uint64_t kDefaultHalfLife = uint64_t{1} << 22;

  // Keeps a batch's tables in memory. It must not outlive the cache.
  class Lease {
   public:
    Lease(Lease&& other) noexcept = default;
    ~Lease();

   private:
    friend class TableCache;
    explicit Lease(TableCache& cache) : cache_(&cache) {}

    TableCache* cache_;
    std::vector<Table*> pinned_;
  };

  // Calls task(i) for each i below `count`, on any threads, and returns when all are done.
  using RunTasks = absl::FunctionRef<void(size_t count, absl::FunctionRef<void(size_t)> task)>;

  // Memory comes in slabs of 2 MiB, so a smaller budget means no tables.
  TableCache(crypto::Backend backend, size_t budget_bytes, uint64_t half_life = kDefaultHalfLife);

  // Counts the uses, builds the tables that they have earned, and sets each `table`. Building is
  // bounded in proportion to the batch. A table that another batch is building is waited for only
  // briefly, and only for a key with many uses.
  [[nodiscard]] Lease Acquire(std::span<KeyUse> uses, RunTasks run_tasks);

  TableCacheStats stats() const;

 private:
  struct Promotion;

  // These need the lock.
  const Tiers& TiersOf(const crypto::Curve& curve);
  std::vector<Promotion> CountAndPin(std::span<KeyUse> uses, std::span<const uint64_t> hashes,
                                     Lease& lease);
  void Reserve(std::vector<Promotion>& promotions, double build_budget);
  Table* Place(const Promotion& promotion, size_t tier, size_t& searches_left);
  void Publish(std::span<const Promotion> promotions, Lease& lease);
  void AwaitTables(std::span<KeyUse> uses, std::span<const uint64_t> hashes, Lease& lease,
                   std::unique_lock<std::mutex>& lock);
  void Record(std::span<const KeyUse> uses);

  void Build(std::span<Promotion> promotions, RunTasks run_tasks) const;

  const crypto::Backend backend_;
  const size_t budget_bytes_;
  const size_t max_table_bytes_;
  const uint64_t half_life_;

  mutable std::mutex mutex_;
  std::condition_variable published_;
  std::map<const crypto::Curve*, Tiers> tiers_;
  UseCounts counts_;  // Of keys without a table.
  TableStore store_;
  uint64_t uses_since_halving_ = 0;
  uint64_t hits_ = 0;
  uint64_t misses_ = 0;
  uint64_t builds_ = 0;
};

}  // namespace pathseal::precompute
