#include "server/metrics/usage.h"

#include <algorithm>

#include "server/access/gate.h"

namespace pathseal::server {

Usage::Row& Usage::RowOf(std::string_view caller, std::string_view key, size_t operation) {
  if (const auto row = rows_.find(std::tuple(caller, key, operation)); row != rows_.end())
    return row->second;
  const bool is_listener = std::ranges::count(kDoorNames, caller) > 0;
  if (!is_listener && !callers_.contains(caller) && callers_.size() >= kMostCallers)
    caller = kOther;
  const bool is_full =
      rows_.size() >= kMostRows || (!keys_.contains(key) && keys_.size() >= kMostKeys);
  if (!key.empty() && is_full && !rows_.contains(std::tuple(caller, key, operation))) key = kOther;
  const auto [row, is_new] = rows_.try_emplace({std::string(caller), std::string(key), operation});
  callers_[caller] += is_new;
  keys_[key] += is_new;
  return row->second;
}

void Usage::Count(std::string_view caller, size_t operation, std::span<const KeyTally> keys,
                  Clock::time_point now) {
  const std::lock_guard lock(mutex_);
  for (const KeyTally& tally : keys) {
    Row& row = RowOf(caller.substr(0, kLongestName), tally.key, operation);
    for (size_t i = 0; i < row.results.size(); ++i) row.results[i] += tally.results[i];
    row.used = now;
  }
}

void Usage::ForEachRow(
    absl::FunctionRef<void(std::string_view caller, size_t operation, const KeyTally&)> visit,
    Clock::time_point now) {
  std::unique_lock lock(mutex_);
  std::erase_if(rows_, [&](const auto& row) {
    if (now - row.second.used < kLifetime) return false;
    const auto& [caller, key, operation] = row.first;
    if (--callers_[caller] == 0) callers_.erase(caller);
    if (--keys_[key] == 0) keys_.erase(key);
    return true;
  });
  const auto rows = rows_;  // So that requests do not wait for the page.
  lock.unlock();
  for (const auto& [name, row] : rows) {
    const auto& [caller, key, operation] = name;
    visit(caller, operation, {key, row.results});
  }
}

}  // namespace pathseal::server
