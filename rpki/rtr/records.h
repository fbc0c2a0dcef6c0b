// The Router Key records that one cache has announced and not withdrawn.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>

#include "absl/container/btree_set.h"
#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "base/bytes.h"
#include "rpki/key_list.h"
#include "rpki/key_set.h"

namespace pathseal::rpki::rtr {

struct CacheKeys {
  size_t records() const { return usable.size() + notes.skipped; }

  KeySet usable;
  KeyList notes;  // Of the other records. It has no keys.
};

// A record is the SKI, the AS and the key, as on the wire. Each step costs only what it changes.
class Records {
 public:
  // False if it has the record already, or does not have it.
  bool Announce(ByteView record) { return Change(record, true); }
  bool Withdraw(ByteView record) { return Change(record, false); }

  size_t size() const { return keys_.size() + added_.size() - removed_.size() + unusable_.size(); }

  // All keys, with the changes so far.
  CacheKeys Commit();

 private:
  using Hash = std::array<uint8_t, 32>;

  bool Change(ByteView record, bool announces);

  KeySet keys_;
  absl::btree_set<RouterKey> added_, removed_;  // Since `keys_`.
  absl::flat_hash_set<Hash> unusable_;          // A record may have 64 KiB.
  absl::flat_hash_map<Hash, std::pair<std::string, std::string>> causes_;  // Of the first of those.
};

}  // namespace pathseal::rpki::rtr
