#include "keystore/contents.h"

#include <iterator>

namespace pathseal::keystore {

bool Contents::Add(const KeyHandle& key) {
  if (!keys_.emplace(key->name, key).second) return false;
  for (const Version& version : key->versions) {
    if (version.pair->private_key) scalars_.emplace(version.pair->fingerprint, &key->curve());
  }
  return true;
}

void Contents::Remove(const StoredKey& key) {
  for (const Version& version : key.versions) {
    if (version.pair->private_key)
      scalars_.erase(scalars_.find({version.pair->fingerprint, &key.curve()}));
  }
  keys_.erase(key.name);
}

// Twins sort just before or just after the entries of the key's own curve.
bool Contents::HasTwinOf(const KeyPair& key) const {
  const auto [first, after] = scalars_.equal_range({key.fingerprint, &key.public_key.curve()});
  return (first != scalars_.begin() && std::prev(first)->first == key.fingerprint) ||
         (after != scalars_.end() && after->first == key.fingerprint);
}

}  // namespace pathseal::keystore
