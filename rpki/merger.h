// Makes one set of trusted keys from those of all sources.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "rpki/files/slurm.h"
#include "rpki/key_set.h"

namespace pathseal::rpki {

struct Offers {
  bool Trusts(const RouterKey& key) const;

  std::vector<KeySet> listed;  // By each file, folder and cache.
  std::vector<std::shared_ptr<const Slurm>> filters;
  std::vector<KeySet> asserted;  // By each SLURM file. No filter removes these.
};

// Not thread-safe.
class Merger {
 public:
  // The sources come in the same order each time. Unless the filters have changed, a small change
  // costs only the keys that it touches.
  const KeySet& Update(Offers offers);

 private:
  std::optional<std::vector<RouterKey>> ChangedKeys(const Offers& offers) const;

  Offers offers_;
  KeySet merged_;
};

}  // namespace pathseal::rpki
