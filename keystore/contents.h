// The keys of a store, as they are kept in memory.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <utility>

#include "absl/container/btree_set.h"
#include "absl/status/status.h"
#include "keystore/stored_key.h"

namespace pathseal::keystore {

// Not thread-safe. No step costs more than a search.
class Contents {
 public:
  template <class Value>
  using ByName = std::map<std::string, Value, std::less<>>;

  // False if the name is taken.
  bool Add(const KeyHandle& key);
  void Remove(const StoredKey& key);  // One that it holds.

  // Whether a key on another curve has the same private scalar.
  bool HasTwinOf(const KeyPair& key) const;

  const ByName<KeyHandle>& keys() const { return keys_; }

  ByName<absl::Status> damaged;  // Why their files did not load.

 private:
  ByName<KeyHandle> keys_;
  absl::btree_multiset<std::pair<crypto::Fingerprint, const crypto::Curve*>> scalars_;
};

}  // namespace pathseal::keystore
