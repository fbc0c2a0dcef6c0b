// Failing hops by AS, for the ASes that fail most. Whoever sends routes can invent any number.
#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>

#include "absl/container/flat_hash_map.h"

namespace pathseal::server {

// Thread-safe. Each AS has a score: its recent failures. The first ASes to fail are shown, and one
// that scores over twice the lowest of those takes its place. Its counts start then.
class FailingAses {
 public:
  using Clock = std::chrono::steady_clock;
  using Counts = std::array<uint64_t, 2>;  // Of bad signatures, and of keys that were not found.
  using ByAs = std::map<uint32_t, Counts>;

  static constexpr size_t kMostShown = 100;
  // Each replacement is a new series to store.
  static constexpr size_t kReplacementsInAPeriod = 10;
  static constexpr auto kPeriod = std::chrono::minutes(1);  // After which the scores are halved.

  void Count(const ByAs& batch, Clock::time_point now = Clock::now());

  struct Snapshot {
    ByAs shown;
    Counts other{};
  };
  Snapshot Read() const;

 private:
  static constexpr size_t kMostScores = 8192;

  uint64_t ScoreOf(uint32_t asn) const;
  void HalveScores();
  bool MakeRoomFor(uint64_t score);

  mutable std::mutex mutex_;
  Snapshot counts_;
  absl::flat_hash_map<uint32_t, uint64_t> scores_;
  Clock::time_point period_end_;
  size_t replacements_ = 0;
};

}  // namespace pathseal::server
