#include "precompute/table_store.h"

#include <algorithm>
#include <optional>

namespace pathseal::precompute {
namespace {

// A newcomer must be worth this many times its victims, so that equals never take turns.
constexpr double kEvictionMargin = 2;
constexpr size_t kSlabsPerSearch = 4;
constexpr size_t kCandidatesPerSlab = 64;  // It may hold a thousand tables.

double Worth(const Table& table) { return table.tiers->Saving(0, table.tier, table.uses); }

}  // namespace

Table* TableStore::Find(const HashedKey& key) const {
  const auto found = listed_.find(key);
  return found == listed_.end() ? nullptr : *found;
}

Table* TableStore::Add(const Table& table) {
  const std::optional<Slabs::Slot> slot = slabs_.Allocate(table.tiers->bytes(table.tier));
  if (!slot) return nullptr;
  tables_.resize(slabs_.size());
  Table* added = tables_[slot->slab].emplace_back(std::make_unique<Table>(table)).get();
  added->slot = *slot;
  added->words = slabs_.Words(*slot);
  added->place = tables_[slot->slab].size() - 1;
  added->pins = 1;
  return added;
}

bool TableStore::MakeRoom(size_t bytes, double worth) {
  const double max_worth = worth / kEvictionMargin;
  for (size_t i = 0; i < std::min(kSlabsPerSearch, slabs_.size()); ++i) {
    hand_ = (hand_ + 1) % slabs_.size();
    if (hand_ == 0) first_candidate_ += kCandidatesPerSlab;
    // A slab of another size is weighed against a slab full of tables like the newcomer.
    if (slabs_.HasSlotsFor(hand_, bytes)
            ? EvictColdest(hand_, max_worth)
            : EvictAll(hand_, max_worth * Slabs::SlotsPerSlab(bytes))) {
      return true;
    }
  }
  return false;
}

bool TableStore::EvictColdest(size_t slab, double max_worth) {
  const auto& tables = tables_[slab];
  Table* coldest = nullptr;
  for (size_t i = 0; i < std::min(kCandidatesPerSlab, tables.size()); ++i) {
    Table* table = tables[(first_candidate_ + i) % tables.size()].get();
    if (table->pins == 0 && Worth(*table) < max_worth) {
      coldest = table;
      max_worth = Worth(*table);
    }
  }
  if (coldest == nullptr) return false;
  Evict(*coldest);
  return true;
}

bool TableStore::EvictAll(size_t slab, double max_worth) {
  for (const std::unique_ptr<Table>& table : tables_[slab]) {
    max_worth -= Worth(*table);
    if (table->pins > 0 || max_worth <= 0) return false;
  }
  while (!tables_[slab].empty()) Evict(*tables_[slab].back());
  return true;
}

void TableStore::Evict(Table& table) {
  ++evictions_;
  Unlist(table);
}

void TableStore::List(Table& table) {
  if (Table* other = Find({&table.key, table.hash})) Unlist(*other);
  listed_.insert(&table);
  table.listed = true;
}

void TableStore::Unlist(Table& table) {
  listed_.erase(&table);
  table.listed = false;
  FreeIfUnused(table);
}

void TableStore::Unpin(Table& table) {
  --table.pins;
  FreeIfUnused(table);
}

void TableStore::FreeIfUnused(Table& table) {
  if (table.listed || table.pins > 0) return;
  slabs_.Free(table.slot);
  auto& neighbours = tables_[table.slot.slab];
  neighbours.back()->place = table.place;
  std::swap(neighbours[table.place], neighbours.back());
  neighbours.pop_back();
}

void TableStore::HalveUses() {
  for (Table* table : listed_) table->uses /= 2;
}

}  // namespace pathseal::precompute
