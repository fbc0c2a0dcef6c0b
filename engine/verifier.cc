#include "engine/verifier.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/log/check.h"
#include "engine/slices.h"
#include "precompute/table_cache.h"

namespace pathseal::engine {
namespace {

using precompute::KeyUse;

// On the vector back end.
constexpr size_t kSliceWithTables = 192, kSliceWithoutTables = 48;

struct BatchKeys {
  std::vector<KeyUse> uses;
  std::vector<uint32_t> use_of_item;
};

BatchKeys CountKeys(std::span<const crypto::VerifyItem> items) {
  BatchKeys keys;
  keys.use_of_item.reserve(items.size());
  absl::flat_hash_map<const crypto::PublicKey*, uint32_t> index(items.size());
  for (const crypto::VerifyItem& item : items) {
    const auto [entry, is_new] = index.try_emplace(item.key, keys.uses.size());
    if (is_new) keys.uses.push_back({.key = item.key, .count = 0});
    ++keys.uses[entry->second].count;
    keys.use_of_item.push_back(entry->second);
  }
  return keys;
}

// The items, counting-sorted by window and then by key. Slices then fill their lanes and find
// a key's table in the CPU's cache, and the slowest start first.
std::vector<uint32_t> OrderItems(const BatchKeys& keys) {
  std::vector<uint32_t> next_place(keys.uses.size());
  uint32_t place = 0;
  for (const int window : precompute::kTierWindows) {
    for (size_t i = 0; i < keys.uses.size(); ++i) {
      if (keys.uses[i].table.window != window) continue;
      next_place[i] = place;
      place += keys.uses[i].count;
    }
  }
  std::vector<uint32_t> order(keys.use_of_item.size());
  for (size_t i = 0; i < order.size(); ++i) order[next_place[keys.use_of_item[i]]++] = i;
  return order;
}

// Where each slice of the ordered items ends. Those without a table come first.
std::vector<size_t> SliceEnds(const BatchKeys& keys, crypto::Backend backend) {
  const size_t with_tables = CurveSliceSize(backend, kSliceWithTables);
  const size_t without_tables = CurveSliceSize(backend, kSliceWithoutTables);
  const size_t count = keys.use_of_item.size();
  size_t slow = 0;
  for (const KeyUse& use : keys.uses) slow += use.table.window == 0 ? use.count : 0;
  if (count <= without_tables) return {count};
  std::vector<size_t> ends;
  for (size_t end = 0; end < count; ends.push_back(end)) {
    end = end < slow ? std::min(slow, end + without_tables) : std::min(count, end + with_tables);
  }
  return ends;
}

}  // namespace

Verifier::Verifier(crypto::Backend backend, size_t table_memory_bytes, Workers& workers)
    : backend_(backend),
      workers_(workers),
      tables_(std::make_unique<precompute::TableCache>(backend, table_memory_bytes)) {}

Verifier::~Verifier() = default;

absl::Status Verifier::Verify(const Call& call, std::span<const crypto::VerifyItem> items,
                              std::span<crypto::Verdict> out) {
  CHECK_EQ(items.size(), out.size());
  // Whatever happens to the call, no verdict is left reading as valid.
  std::ranges::fill(out, crypto::Verdict::kInvalid);
  if (absl::Status status = call.CheckDeadline(); !status.ok()) return status;

  BatchKeys keys = CountKeys(items);
  const auto lease =
      tables_->Acquire(keys.uses, [&](size_t count, absl::FunctionRef<void(size_t)> task) {
        // Tables outlive the call that earned them, so its end does not stop their building.
        CHECK_OK(workers_.Run(Call(), count, 1, [&](size_t begin, size_t) { task(begin); }));
      });
  const std::vector<uint32_t> order = OrderItems(keys);
  const std::vector<size_t> ends = SliceEnds(keys, backend_);

  return workers_.Run(call, ends.size(), 1, [&](size_t index, size_t) {
    const size_t begin = index == 0 ? 0 : ends[index - 1];
    const auto indices = std::span(order).subspan(begin, ends[index] - begin);
    std::vector<crypto::VerifyItem> slice;
    slice.reserve(indices.size());
    for (const uint32_t i : indices) {
      slice.emplace_back(items[i]).table = keys.uses[keys.use_of_item[i]].table;
    }
    std::array<crypto::Verdict, kSliceWithTables> verdicts;
    VerifyBatchVartime(backend_, slice, std::span(verdicts).first(slice.size()));
    for (size_t i = 0; i < indices.size(); ++i) out[indices[i]] = verdicts[i];
  });
}

precompute::TableCacheStats Verifier::stats() const { return tables_->stats(); }

}  // namespace pathseal::engine
