#include "rpki/merger.h"

#include <algorithm>
#include <utility>

namespace pathseal::rpki {

bool Offers::Trusts(const RouterKey& key) const {
  const auto has = [&](const KeySet& set) { return set.Contains(key); };
  const auto removes = [&](const auto& slurm) { return slurm->Removes(key); };
  return (std::ranges::none_of(filters, removes) && std::ranges::any_of(listed, has)) ||
         std::ranges::any_of(asserted, has);
}

// Those that some source has gained or lost. Empty if starting afresh is cheaper.
std::optional<std::vector<RouterKey>> Merger::ChangedKeys(const Offers& offers) const {
  if (offers.filters != offers_.filters || offers.listed.size() != offers_.listed.size()) {
    return std::nullopt;
  }
  std::vector<RouterKey> changed;
  for (const auto kind : {&Offers::listed, &Offers::asserted}) {
    for (size_t i = 0; i < (offers.*kind).size(); ++i) {
      const std::optional<KeyChange> change = (offers.*kind)[i].ChangeSince((offers_.*kind)[i]);
      if (!change) return std::nullopt;
      changed.insert(changed.end(), change->added.begin(), change->added.end());
      changed.insert(changed.end(), change->removed.begin(), change->removed.end());
    }
  }
  return changed;
}

const KeySet& Merger::Update(Offers offers) {
  const std::optional<std::vector<RouterKey>> changed = ChangedKeys(offers);
  offers_ = std::move(offers);
  KeyChange change;
  const auto reconsider = [&](const RouterKey& key) {
    const bool trusted = offers_.Trusts(key);
    if (trusted != merged_.Contains(key)) (trusted ? change.added : change.removed).push_back(key);
  };
  if (changed) {
    std::ranges::for_each(*changed, reconsider);
  } else {
    // Starting from the largest source shares its memory.
    merged_ =
        offers_.listed.empty() ? KeySet() : std::ranges::max(offers_.listed, {}, &KeySet::size);
    for (const KeySet& set : offers_.listed) {
      if (set != merged_ || !offers_.filters.empty()) std::ranges::for_each(set.keys(), reconsider);
    }
    for (const KeySet& set : offers_.asserted) std::ranges::for_each(set.keys(), reconsider);
  }
  for (std::vector<RouterKey>* keys : {&change.added, &change.removed}) {
    std::ranges::sort(*keys);
    keys->erase(std::ranges::unique(*keys).begin(), keys->end());
  }
  return merged_ = merged_.With(change);
}

}  // namespace pathseal::rpki
