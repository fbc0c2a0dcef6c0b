// The tables in memory: finding one by its key, and making room for another.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "crypto/scheme/keys.h"
#include "precompute/slabs.h"
#include "precompute/tiers.h"

namespace pathseal::precompute {

struct HashedKey {
  const crypto::PublicKey* key;
  uint64_t hash;
};

struct Table {
  crypto::PublicKey key;
  uint64_t hash;
  const Tiers* tiers;
  size_t tier;
  uint64_t uses;  // Recent ones.
  uint64_t* words = nullptr;
  Slabs::Slot slot{};
  uint32_t place = 0;  // Among the tables of its slab.
  uint32_t pins = 0;
  bool built = false;
  bool being_replaced = false;  // By one of a higher tier.
  bool listed = false;          // Find returns it.
};

// A table lives while it is listed or pinned, and is never evicted while pinned. Not thread-safe.
class TableStore {
 public:
  explicit TableStore(size_t budget_bytes) : slabs_(budget_bytes) {}

  Table* Find(const HashedKey& key) const;

  // Gives `table` memory, and returns it pinned and not listed; null if none is free.
  Table* Add(const Table& table);

  // Tries to free memory for a table of `bytes` that would save `worth`, by evicting only tables
  // that save much less for their size. Looks at a few slabs, and at others next time.
  bool MakeRoom(size_t bytes, double worth);

  // Makes Find return `table`, instead of any other for its key.
  void List(Table& table);
  void Unpin(Table& table);
  void HalveUses();

  size_t size() const { return listed_.size(); }
  size_t bytes() const { return slabs_.size() * Slabs::kSlabBytes; }
  uint64_t evictions() const { return evictions_; }

 private:
  struct Hash {
    using is_transparent = void;
    size_t operator()(const Table* table) const { return table->hash; }
    size_t operator()(const HashedKey& key) const { return key.hash; }
  };
  struct Equal {
    using is_transparent = void;
    bool operator()(const Table* a, const Table* b) const { return a->key == b->key; }
    bool operator()(const Table* a, const HashedKey& b) const { return a->key == *b.key; }
  };

  bool EvictColdest(size_t slab, double max_worth);
  bool EvictAll(size_t slab, double max_worth);
  void Evict(Table& table);
  void Unlist(Table& table);
  void FreeIfUnused(Table& table);

  Slabs slabs_;
  std::vector<std::vector<std::unique_ptr<Table>>> tables_;  // By slab.
  absl::flat_hash_set<Table*, Hash, Equal> listed_;
  size_t hand_ = 0;             // The slab that MakeRoom last looked at.
  size_t first_candidate_ = 0;  // In each slab, on this turn of the hand.
  uint64_t evictions_ = 0;
};

}  // namespace pathseal::precompute
