#include "precompute/tiers.h"

#include "crypto/scheme/key_table.h"
#include "precompute/slabs.h"

namespace pathseal::precompute {

Tiers::Tiers(const crypto::Curve& curve) {
  const double unit = VerifyCost(curve, {});
  tiers_[0] = {.bytes = 0, .build_cost = 0, .verify_cost = 1};
  for (size_t tier = 1; tier < tiers_.size(); ++tier) {
    crypto::TableLayout layout = kTierLayouts[tier];
    while (KeyTableBytes(curve, layout) > Slabs::kSlabBytes) --layout.window;
    tiers_[tier] = {.layout = layout,
                    .bytes = KeyTableBytes(curve, layout),
                    .build_cost = KeyTableBuildCost(curve, layout) / unit,
                    .verify_cost = VerifyCost(curve, layout) / unit};
  }
}

size_t Tiers::Choose(size_t current, double uses, double max_build_cost, size_t max_bytes) const {
  size_t best = current;
  double best_profit = 0;
  for (size_t tier = current + 1; tier < tiers_.size(); ++tier) {
    if (build_cost(tier) > max_build_cost || bytes(tier) > max_bytes) break;
    const double profit = Saving(current, tier, uses) - build_cost(tier);
    if (profit > best_profit) {
      best = tier;
      best_profit = profit;
    }
  }
  return best;
}

}  // namespace pathseal::precompute
