// Memory for tables: huge pages, each cut into slots of one size.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "crypto/base/pages.h"

namespace pathseal::precompute {

// A slab whose slots are all free can be cut anew, so memory follows demand from tier to tier.
// Slabs are mapped when first needed, and kept. Not thread-safe.
class Slabs {
 public:
  static constexpr size_t kSlabBytes = crypto::Pages::kHugePageSize;

  struct Slot {
    uint32_t slab, index;
    auto operator<=>(const Slot&) const = default;
  };

  explicit Slabs(size_t budget_bytes) : max_slabs_(budget_bytes / kSlabBytes) {}

  // For 0 < bytes <= kSlabBytes.
  static size_t SlotsPerSlab(size_t bytes) { return kSlabBytes / SlotBytes(bytes); }
  std::optional<Slot> Allocate(size_t bytes);
  void Free(Slot slot);

  uint64_t* Words(Slot slot) const;  // Aligned to a cache line.
  bool HasSlotsFor(size_t slab, size_t bytes) const {
    return slabs_[slab].slot_bytes == SlotBytes(bytes);
  }
  size_t size() const { return slabs_.size(); }

 private:
  struct Slab {
    crypto::Pages pages;
    size_t slot_bytes = 0;
    size_t used = 0;
  };

  static size_t SlotBytes(size_t bytes) { return (bytes + 63) / 64 * 64; }

  const size_t max_slabs_;
  std::vector<Slab> slabs_;
  std::vector<uint32_t> uncut_;
  std::map<size_t, std::set<Slot>> free_;  // By size. Lowest first, so that high slabs drain.
};

}  // namespace pathseal::precompute
