#include "engine/verifier.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/container/flat_hash_map.h"
#include "absl/log/check.h"
#include "base/status.h"
#include "engine/slices.h"
#include "precompute/table_cache.h"

namespace pathseal::engine {
namespace {

using precompute::KeyUse;

// Items in a slice, on the vector back end.
constexpr auto kTierSlices = std::to_array<size_t>({48, 96, 160, 192, 256, 256});
static_assert(kTierSlices.size() == precompute::kTierLayouts.size());

// Waking a worker can take 40 us, so a second core pays from about twice that on one. On a random
// curve, the vector back end's ladder is faster than both shares.
bool TakesLongEnoughToShare(const crypto::Curve& curve, crypto::Backend backend) {
  if (!curve.is_binary()) return false;
  if (backend == crypto::Backend::kPortable) return curve.field_bits >= 283;
  const bool is_koblitz = curve.b == crypto::Integer{1};
  return curve.field_bits >= 571 && (is_koblitz || backend != crypto::Backend::kVector);
}

struct BatchKeys {
  std::vector<KeyUse> uses;
  std::vector<uint32_t> use_of_item;
  std::vector<const crypto::Curve*> curves;
};

BatchKeys CountKeys(std::span<const crypto::VerifyItem> items) {
  BatchKeys keys;
  keys.use_of_item.reserve(items.size());
  absl::flat_hash_map<const crypto::PublicKey*, uint32_t> index(items.size());
  for (const crypto::VerifyItem& item : items) {
    const auto [entry, is_new] = index.try_emplace(item.key, keys.uses.size());
    if (is_new) {
      keys.uses.push_back({.key = item.key, .count = 0});
      const crypto::Curve* curve = &item.key->curve();
      if (std::ranges::count(keys.curves, curve) == 0) keys.curves.push_back(curve);
    }
    ++keys.uses[entry->second].count;
    keys.use_of_item.push_back(entry->second);
  }
  return keys;
}

// The items, counting-sorted by curve, tier and key, and cut into slices of one curve and tier.
// Slices then fill their lanes and find a key's table in the CPU's cache, and the slowest of a
// curve start first.
struct Plan {
  std::vector<uint32_t> order;
  std::vector<size_t> slice_ends;
};

Plan PlanSlices(const BatchKeys& keys, crypto::Backend backend) {
  Plan plan{.order = std::vector<uint32_t>(keys.use_of_item.size())};
  std::vector<uint32_t> next_place(keys.uses.size());
  size_t place = 0, smallest_slice = SIZE_MAX;
  for (const crypto::Curve* curve : keys.curves) {
    for (size_t tier = 0; tier < kTierSlices.size(); ++tier) {
      size_t end = place;
      for (size_t i = 0; i < keys.uses.size(); ++i) {
        if (keys.uses[i].tier != tier || &keys.uses[i].key->curve() != curve) continue;
        next_place[i] = place;
        place += keys.uses[i].count;
      }
      const size_t size = CurveSliceSize(*curve, backend, kTierSlices[tier]);
      smallest_slice = std::min(smallest_slice, size);
      while (end < place) plan.slice_ends.push_back(end = std::min(place, end + size));
    }
  }
  // Too little to be worth waking a worker for.
  if (place <= smallest_slice) plan.slice_ends = {place};
  for (size_t i = 0; i < place; ++i) plan.order[next_place[keys.use_of_item[i]]++] = i;
  return plan;
}

}  // namespace

Verifier::Verifier(crypto::Backend backend, size_t table_memory_bytes, Runner& runner)
    : backend_(backend),
      runner_(runner),
      tables_(std::make_unique<precompute::TableCache>(backend, table_memory_bytes)) {}

Verifier::~Verifier() = default;

// Sharing costs CPU time, so every call under way must be able to have two cores.
bool Verifier::IsWorthSharing(const crypto::Curve& curve) const {
  return TakesLongEnoughToShare(curve, backend_) && 2 * calls_ <= runner_.idle();
}

absl::Status Verifier::Verify(const Call& call, std::span<const crypto::VerifyItem> items,
                              std::span<crypto::Verdict> out) {
  CHECK_EQ(items.size(), out.size());
  // Whatever happens to the call, no verdict is left reading as valid.
  std::ranges::fill(out, crypto::Verdict::kInvalid);
  RETURN_IF_ERROR(call.CheckDeadline());

  ++calls_;
  const absl::Cleanup leave = [&] { --calls_; };
  BatchKeys keys = CountKeys(items);
  const auto lease =
      tables_->Acquire(keys.uses, [&](size_t count, absl::FunctionRef<void(size_t)> task) {
        // Tables outlive the call that earned them, so its end does not stop their building.
        const Call lasting{.share = call.share};
        CHECK_OK(runner_.Run(lasting, count, 1, [&](size_t begin, size_t) { task(begin); }));
      });
  if (items.size() == 1 && keys.uses[0].tier == 0 && IsWorthSharing(*keys.curves[0])) {
    ++shared_;
    out[0] = VerifyInSharesVartime(backend_, items[0], [&](auto task) { runner_.RunBoth(task); });
    return absl::OkStatus();
  }
  const Plan plan = PlanSlices(keys, backend_);
  const std::vector<size_t>& ends = plan.slice_ends;

  return runner_.Run(call, ends.size(), 1, [&](size_t index, size_t) {
    const size_t begin = index == 0 ? 0 : ends[index - 1];
    const auto indices = std::span(plan.order).subspan(begin, ends[index] - begin);
    std::vector<crypto::VerifyItem> slice;
    slice.reserve(indices.size());
    for (const uint32_t i : indices) {
      slice.emplace_back(items[i]).table = keys.uses[keys.use_of_item[i]].table;
    }
    std::array<crypto::Verdict, std::ranges::max(kTierSlices)> verdicts;
    VerifyBatchVartime(backend_, slice, std::span(verdicts).first(slice.size()));
    for (size_t i = 0; i < indices.size(); ++i) out[indices[i]] = verdicts[i];
  });
}

precompute::TableCacheStats Verifier::stats() const { return tables_->stats(); }

}  // namespace pathseal::engine
