// Operations by caller and by stored key, in a bounded number of series.
#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <tuple>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"

namespace pathseal::server {

// Stands for the names that find no room.
inline constexpr std::string_view kOther = "other";

// A batch's items under one stored key, or with an empty name under none.
struct KeyTally {
  std::string_view key;
  std::array<uint64_t, 3> results;  // Those that were ok, rejected and errors.
};

// Thread-safe. A row is a caller, a key and an operation.
class Usage {
 public:
  using Clock = std::chrono::steady_clock;

  // Past these, a name counts as kOther. The listeners' names, and no key, always have room.
  static constexpr size_t kMostCallers = 100, kMostKeys = 1000, kMostRows = 3000;
  static constexpr size_t kLongestName = 255;
  // A row that is idle for so long makes room.
  static constexpr auto kLifetime = std::chrono::hours(24);

  void Count(std::string_view caller, size_t operation, std::span<const KeyTally> keys,
             Clock::time_point now = Clock::now());

  // Drops the idle rows first.
  void ForEachRow(
      absl::FunctionRef<void(std::string_view caller, size_t operation, const KeyTally&)> visit,
      Clock::time_point now = Clock::now());

 private:
  struct Row {
    std::array<uint64_t, 3> results{};
    Clock::time_point used;
  };
  using Names = absl::flat_hash_map<std::string, size_t>;  // And how many rows have each.

  Row& RowOf(std::string_view caller, std::string_view key, size_t operation);

  std::mutex mutex_;
  std::map<std::tuple<std::string, std::string, size_t>, Row, std::less<>> rows_;
  Names callers_, keys_;
};

}  // namespace pathseal::server
