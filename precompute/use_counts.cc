#include "precompute/use_counts.h"

#include <algorithm>

namespace pathseal::precompute {

UseCounts::Counter& UseCounts::CounterOf(uint64_t hash) {
  auto& counters = LineOf(hash).counters;
  const auto tag = static_cast<uint16_t>(hash);
  const auto found = std::ranges::find(counters, tag, &Counter::tag);
  if (found != counters.end()) return *found;
  // Ties are broken by the hash: else newcomers would all fight over one counter.
  const size_t start = (hash >> 16) % counters.size();
  Counter* least = &counters[start];
  for (Counter& counter : counters) {
    if (counter.count < least->count) least = &counter;
  }
  return *least = {tag, 0};
}

uint32_t UseCounts::Add(uint64_t hash, uint32_t uses) {
  Counter& counter = CounterOf(hash);
  counter.count = std::min<uint64_t>(uint64_t{counter.count} + uses, UINT16_MAX);
  return counter.count;
}

void UseCounts::Forget(uint64_t hash) { CounterOf(hash).count = 0; }

void UseCounts::Halve() {
  for (Line& line : lines_) {
    for (Counter& counter : line.counters) counter.count /= 2;
  }
}

}  // namespace pathseal::precompute
