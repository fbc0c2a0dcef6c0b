// How often keys have been used lately, in a fixed amount of memory.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace pathseal::precompute {

// A sketch of tagged counters, 16 to a cache line. A new key replaces the least used of its line,
// so one-off keys neither inflate other counts nor wipe out high ones. Not thread-safe.
class UseCounts {
 public:
  explicit UseCounts(size_t lines) : lines_(lines) {}

  // Returns the key's new count, which saturates.
  uint32_t Add(uint64_t hash, uint32_t uses);

  void Forget(uint64_t hash);
  void Prefetch(uint64_t hash) { __builtin_prefetch(&LineOf(hash)); }
  void Halve();

 private:
  struct Counter {
    uint16_t tag, count;
  };
  struct alignas(64) Line {
    std::array<Counter, 16> counters;
  };

  // The key's counter, which is taken from another key if need be.
  Line& LineOf(uint64_t hash) { return lines_[(hash >> 32) * lines_.size() >> 32]; }
  Counter& CounterOf(uint64_t hash);

  std::vector<Line> lines_;
};

}  // namespace pathseal::precompute
