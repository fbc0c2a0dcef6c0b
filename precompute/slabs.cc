#include "precompute/slabs.h"

namespace pathseal::precompute {

std::optional<Slabs::Slot> Slabs::Allocate(size_t bytes) {
  std::set<Slot>& free = free_[SlotBytes(bytes)];
  if (free.empty()) {
    if (uncut_.empty()) {
      if (slabs_.size() == max_slabs_) return std::nullopt;
      slabs_.push_back({crypto::Pages::HugeLater(kSlabBytes)});
      uncut_.push_back(slabs_.size() - 1);
    }
    const uint32_t slab = uncut_.back();
    uncut_.pop_back();
    slabs_[slab].slot_bytes = SlotBytes(bytes);
    for (uint32_t index = 0; index < SlotsPerSlab(bytes); ++index) free.insert({slab, index});
  }
  const Slot slot = free.extract(free.begin()).value();
  ++slabs_[slot.slab].used;
  return slot;
}

void Slabs::Free(Slot slot) {
  Slab& slab = slabs_[slot.slab];
  std::set<Slot>& free = free_[slab.slot_bytes];
  free.insert(slot);
  if (--slab.used > 0) return;
  free.erase(free.lower_bound({slot.slab, 0}), free.lower_bound({slot.slab + 1, 0}));
  uncut_.push_back(slot.slab);
}

uint64_t* Slabs::Words(Slot slot) const {
  const Slab& slab = slabs_[slot.slab];
  const size_t slot_words = slab.slot_bytes / sizeof(uint64_t);
  return static_cast<uint64_t*>(slab.pages.data()) + slot.index * slot_words;
}

}  // namespace pathseal::precompute
