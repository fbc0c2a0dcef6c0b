// Which table a key deserves. Costs are in units of one verification without a table.
#pragma once

#include <array>
#include <cstddef>

#include "crypto/curves/curve.h"

namespace pathseal::precompute {

// The window of each tier, narrowest first. Tier 0 is no table.
inline constexpr std::array kTierWindows = {0, 4, 7, 10};

class Tiers {
 public:
  explicit Tiers(const crypto::Curve& curve);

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
    size_t bytes;
    double build_cost, verify_cost;
  };

  std::array<Tier, kTierWindows.size()> tiers_;
};

}  // namespace pathseal::precompute
