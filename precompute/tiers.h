// Which table a key deserves. Costs are in units of one verification without a table.
#pragma once

#include <array>
#include <cstddef>

#include "crypto/curves/curve.h"

namespace pathseal::precompute {

// The layout of each tier, smallest first. Tier 0 is no table. Most keys see little use, and
// memory is most of a table's price, so the low tiers are combs. Theirs are rows that the lanes of
// a lone verification can share. On the largest curves a window narrows until its table fits a
// slab.
inline constexpr auto kTierLayouts = std::to_array<crypto::TableLayout>({{},
                                                                         {.window = 4, .combs = 4},
                                                                         {.window = 8, .combs = 2},
                                                                         {.window = 7},
                                                                         {.window = 10},
                                                                         {.window = 11}});

class Tiers {
 public:
  explicit Tiers(const crypto::Curve& curve);

  crypto::TableLayout layout(size_t tier) const { return tiers_[tier].layout; }
  size_t bytes(size_t tier) const { return tiers_[tier].bytes; }
  double build_cost(size_t tier) const { return tiers_[tier].build_cost; }

  // What `uses` verifications save by going from one tier to another.
  double Saving(size_t from, size_t to, double uses) const {
    return uses * (tiers_[from].verify_cost - tiers_[to].verify_cost);
  }

  // The ski-rental rule: a table is bought once the key's uses so far would have paid for it.
  // Of those within the two limits, returns the tier that would have paid best; else `current`.
  size_t Choose(size_t current, double uses, double max_build_cost, size_t max_bytes) const;

 private:
  struct Tier {
    crypto::TableLayout layout;
    size_t bytes;
    double build_cost, verify_cost;
  };

  std::array<Tier, kTierLayouts.size()> tiers_;
};

}  // namespace pathseal::precompute
