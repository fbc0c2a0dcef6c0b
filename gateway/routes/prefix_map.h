// A table of routes that takes about ten bytes for each, besides its prefix and value.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <vector>

#include "absl/container/btree_set.h"
#include "absl/container/flat_hash_set.h"
#include "absl/hash/hash.h"
#include "bgpsec/prefix.h"

namespace pathseal::gateway {

// Entries keep their numbered slots, so a walk can pause while the table changes. A free slot holds
// a default value, and is reused; only a table that has emptied shrinks. Entries can be marked as
// due for some chore.
template <class Value>
class PrefixMap {
 public:
  using Slot = uint32_t;
  static constexpr Slot kNone = UINT32_MAX;

  struct Entry {
    bgpsec::Prefix prefix;
    Value value;
  };

  PrefixMap() = default;
  PrefixMap(const PrefixMap&) = delete;  // The index points to the entries.

  Slot Find(const bgpsec::Prefix& prefix) const {
    const auto found = index_.find(prefix);
    return found == index_.end() ? kNone : *found;
  }

  Slot FindOrAdd(const bgpsec::Prefix& prefix) {
    return *index_.lazy_emplace(prefix, [&](const auto& construct) {
      if (free_.empty()) {
        free_.push_back(entries_.size());
        entries_.emplace_back();
      }
      entries_[free_.back()].prefix = prefix;
      construct(free_.back());
      free_.pop_back();
    });
  }

  void Erase(Slot slot) {
    index_.erase(slot);
    due_.erase(slot);
    entries_[slot].value = {};
    free_.push_back(slot);
    if (!index_.empty() || entries_.size() < kWorthFreeing) return;
    entries_ = std::deque<Entry>();
    free_ = std::vector<Slot>();
    index_.rehash(0);
  }

  Entry& operator[](Slot slot) { return entries_[slot]; }
  const Entry& operator[](Slot slot) const { return entries_[slot]; }
  size_t size() const { return index_.size(); }
  size_t slots() const { return entries_.size(); }

  void MarkDue(Slot slot) { due_.insert(slot); }
  bool has_due() const { return !due_.empty(); }

  // Goes round, so that a busy entry cannot keep the others waiting. Needs has_due().
  Slot TakeDue() {
    auto next = due_.upper_bound(last_taken_);
    if (next == due_.end()) next = due_.begin();
    last_taken_ = *next;
    due_.erase(next);
    return last_taken_;
  }

 private:
  static constexpr size_t kWorthFreeing = 1024;

  // Hashes and compares slots by their prefixes.
  struct ByPrefix {
    using is_transparent = void;

    bgpsec::Prefix Of(Slot slot) const { return (*entries)[slot].prefix; }
    bgpsec::Prefix Of(const bgpsec::Prefix& prefix) const { return prefix; }
    size_t operator()(const auto& key) const { return absl::HashOf(Of(key)); }
    bool operator()(const auto& a, const auto& b) const { return Of(a) == Of(b); }

    const std::deque<Entry>* entries;
  };

  std::deque<Entry> entries_;
  absl::flat_hash_set<Slot, ByPrefix, ByPrefix> index_{0, ByPrefix{&entries_}, ByPrefix{&entries_}};
  std::vector<Slot> free_;
  absl::btree_set<Slot> due_;
  Slot last_taken_ = kNone;
};

}  // namespace pathseal::gateway
