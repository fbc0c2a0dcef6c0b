#include "precompute/table_cache.h"

#include <algorithm>
#include <array>
#include <bit>
#include <chrono>
#include <functional>
#include <limits>
#include <optional>
#include <utility>

#include "absl/hash/hash.h"

namespace pathseal::precompute {
namespace {

// 1 MiB, which counts a quarter of a million keys.
constexpr size_t kCountLines = 16'384;

// What a batch may spend on building, in verifications without a table. A lone call can afford
// any tier but the two widest.
constexpr double kBuildBudgetPerCall = 40;
constexpr double kBuildBudgetPerItem = 2;

// Once memory is full, a batch gives up after so many searches for victims that find none.
constexpr size_t kFailedSearchesPerBatch = 4;

// Tables built together: enough to fill lanes and share inversions, unless that would hold a CPU
// for long.
constexpr size_t kTablesPerTask = 32;
constexpr double kBuildCostPerTask = 40;

crypto::TableLayout LayoutOf(const Table& table) { return table.tiers->layout(table.tier); }

void Lend(const Table& table, KeyUse& use) {
  use.table = {table.words, LayoutOf(table)};
  use.tier = table.tier;
}

}  // namespace

struct TableCache::Promotion {
  KeyUse* use;
  uint64_t hash;
  const Tiers* tiers;
  uint64_t recent_uses;
  double saving;
  Table* old_table;  // Null if the key has none.
  Table* new_table = nullptr;

  size_t old_tier() const { return old_table ? old_table->tier : 0; }
};

TableCache::Lease::~Lease() {
  if (pinned_.empty()) return;
  const std::lock_guard lock(cache_->mutex_);
  for (Table* table : pinned_) cache_->store_.Unpin(*table);
}

TableCache::TableCache(crypto::Backend backend, size_t budget_bytes, uint64_t half_life)
    : backend_(backend),
      budget_bytes_(budget_bytes),
      max_table_bytes_(budget_bytes < Slabs::kSlabBytes ? 0 : Slabs::kSlabBytes),
      half_life_(half_life),
      counts_(max_table_bytes_ == 0 ? 1 : kCountLines),
      store_(budget_bytes) {}

TableCache::Lease TableCache::Acquire(std::span<KeyUse> uses, RunTasks run_tasks) {
  std::vector<uint64_t> hashes(uses.size());
  uint64_t items = 0;
  for (size_t i = 0; i < uses.size(); ++i) {
    hashes[i] = absl::HashOf(*uses[i].key);
    items += uses[i].count;
  }
  Lease lease(*this);
  lease.pinned_.reserve(uses.size());

  std::unique_lock lock(mutex_);
  std::vector<Promotion> promotions = CountAndPin(uses, hashes, lease);
  Reserve(promotions, kBuildBudgetPerCall + kBuildBudgetPerItem * items);
  if (!promotions.empty()) {
    lock.unlock();
    Build(promotions, run_tasks);
    lock.lock();
    Publish(promotions, lease);
  }
  AwaitTables(uses, hashes, lease, lock);
  Record(uses);
  return lease;
}

const Tiers& TableCache::TiersOf(const crypto::Curve& curve) {
  return tiers_.try_emplace(&curve, curve).first->second;
}

// Hands out the tables that exist, and returns the keys that have earned a better one.
std::vector<TableCache::Promotion> TableCache::CountAndPin(std::span<KeyUse> uses,
                                                           std::span<const uint64_t> hashes,
                                                           Lease& lease) {
  constexpr double kAnyCost = std::numeric_limits<double>::infinity();
  constexpr size_t kAhead = 8;
  std::vector<Promotion> earned;
  for (size_t i = 0; i < uses.size(); ++i) {
    if (i + kAhead < uses.size()) counts_.Prefetch(hashes[i + kAhead]);
    KeyUse& use = uses[i];
    use.table = {};
    use.tier = 0;
    Table* table = store_.Find({use.key, hashes[i]});
    const uint64_t recent = table ? table->uses += use.count : counts_.Add(hashes[i], use.count);
    if (table != nullptr) {
      if (!table->built) continue;
      ++table->pins;
      lease.pinned_.push_back(table);
      Lend(*table, use);
    }
    const Tiers& tiers = table ? *table->tiers : TiersOf(use.key->curve());
    const size_t current = table ? table->tier : 0;
    const size_t tier = tiers.Choose(current, recent, kAnyCost, max_table_bytes_);
    if (tier == current) continue;
    earned.push_back({&use, hashes[i], &tiers, recent, tiers.Saving(current, tier, recent), table});
  }
  return earned;
}

// Finds memory for the promotions that save most, and drops the rest.
void TableCache::Reserve(std::vector<Promotion>& promotions, double build_budget) {
  std::ranges::sort(promotions, std::greater(), &Promotion::saving);
  size_t searches_left = kFailedSearchesPerBatch;
  for (Promotion& promotion : promotions) {
    // Another batch, or another copy of the key in this one, may be seeing to it.
    Table* old_table = promotion.old_table;
    if (old_table ? old_table->being_replaced
                  : store_.Find({promotion.use->key, promotion.hash}) != nullptr) {
      continue;
    }
    // A narrower table is better than none.
    for (size_t max_bytes = max_table_bytes_; promotion.new_table == nullptr;) {
      const size_t tier = promotion.tiers->Choose(promotion.old_tier(), promotion.recent_uses,
                                                  build_budget, max_bytes);
      if (tier == promotion.old_tier()) break;
      promotion.new_table = Place(promotion, tier, searches_left);
      max_bytes = promotion.tiers->bytes(tier) - 1;
    }
    if (promotion.new_table == nullptr) continue;
    build_budget -= promotion.tiers->build_cost(promotion.new_table->tier);
    if (old_table != nullptr) {
      old_table->being_replaced = true;
    } else {
      store_.List(*promotion.new_table);
      counts_.Forget(promotion.hash);
    }
  }
  std::erase_if(promotions, [](const Promotion& promotion) { return !promotion.new_table; });
}

Table* TableCache::Place(const Promotion& promotion, size_t tier, size_t& searches_left) {
  const Tiers& tiers = *promotion.tiers;
  const Table table{*promotion.use->key, promotion.hash, &tiers, tier, promotion.recent_uses};
  if (Table* added = store_.Add(table)) return added;
  if (searches_left == 0) return nullptr;
  const double worth = tiers.Saving(promotion.old_tier(), tier, promotion.recent_uses);
  if (store_.MakeRoom(tiers.bytes(tier), worth)) return store_.Add(table);
  --searches_left;
  return nullptr;
}

// Without the lock, it may read only those members of a table that never change.
void TableCache::Build(std::span<Promotion> promotions, RunTasks run_tasks) const {
  const auto kind = [](const Promotion& promotion) {
    return std::pair(promotion.new_table->tier, &promotion.new_table->key.curve());
  };
  std::ranges::sort(promotions, std::greater(), kind);  // The longest tasks first.
  std::vector<std::span<Promotion>> tasks;
  while (!promotions.empty()) {
    const size_t affordable =
        kBuildCostPerTask / promotions[0].tiers->build_cost(promotions[0].new_table->tier);
    const size_t most = std::min({kTablesPerTask, std::bit_floor(affordable), promotions.size()});
    size_t size = 1;
    while (size < most && kind(promotions[size]) == kind(promotions[0])) ++size;
    tasks.push_back(promotions.first(size));
    promotions = promotions.subspan(size);
  }
  run_tasks(tasks.size(), [&](size_t index) {
    const std::span<Promotion> task = tasks[index];
    std::array<const crypto::PublicKey*, kTablesPerTask> keys;
    std::array<uint64_t*, kTablesPerTask> storage;
    for (size_t i = 0; i < task.size(); ++i) {
      keys[i] = &task[i].new_table->key;
      storage[i] = task[i].new_table->words;
    }
    BuildKeyTablesVartime(backend_, LayoutOf(*task[0].new_table),
                          std::span(keys).first(task.size()),
                          std::span(storage).first(task.size()));
  });
}

void TableCache::Publish(std::span<const Promotion> promotions, Lease& lease) {
  for (const Promotion& promotion : promotions) {
    Table& table = *promotion.new_table;
    table.built = true;
    if (promotion.old_table != nullptr) {
      table.uses = promotion.old_table->uses;
      store_.List(table);
    }
    lease.pinned_.push_back(&table);
    Lend(table, *promotion.use);
  }
  builds_ += promotions.size();
  published_.notify_all();
}

// Batches of one stream meet a new key together, and without its table each use costs seven times
// as much. A batch waits only once its own tables are published, so none waits for another's wait.
void TableCache::AwaitTables(std::span<KeyUse> uses, std::span<const uint64_t> hashes, Lease& lease,
                             std::unique_lock<std::mutex>& lock) {
  constexpr uint32_t kLeastUses = 64;
  std::optional<std::chrono::steady_clock::time_point> deadline;
  for (size_t i = 0; i < uses.size(); ++i) {
    if (uses[i].tier != 0 || uses[i].count < kLeastUses) continue;
    if (!deadline) deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(20);
    Table* table = nullptr;
    const bool is_settled = published_.wait_until(lock, *deadline, [&] {
      table = store_.Find({uses[i].key, hashes[i]});
      return table == nullptr || table->built;
    });
    if (!is_settled || table == nullptr) continue;
    ++table->pins;
    lease.pinned_.push_back(table);
    Lend(*table, uses[i]);
  }
}

void TableCache::Record(std::span<const KeyUse> uses) {
  for (const KeyUse& use : uses) {
    (use.table.layout.window == 0 ? misses_ : hits_) += use.count;
    uses_since_halving_ += use.count;
  }
  if (uses_since_halving_ < half_life_) return;
  uses_since_halving_ = 0;
  counts_.Halve();
  store_.HalveUses();
}

TableCacheStats TableCache::stats() const {
  const std::lock_guard lock(mutex_);
  return {.hits = hits_,
          .misses = misses_,
          .builds = builds_,
          .evictions = store_.evictions(),
          .tables = store_.size(),
          .bytes = store_.bytes(),
          .budget_bytes = budget_bytes_};
}

}  // namespace pathseal::precompute
