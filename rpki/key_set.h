// An immutable set of BGPsec router keys.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "base/bytes.h"
#include "rpki/router_key.h"

namespace pathseal::rpki {

struct KeyPage {
  std::span<const RouterKey> keys;
  std::string next_token;  // Empty on the last page.
};

struct KeyChange {
  std::vector<RouterKey> added, removed;
};

class KeySet {
 public:
  static constexpr size_t kDefaultPageSize = 1000;
  // In a page or a change. A key takes 125 bytes in a message, which so stays under 1 MiB.
  static constexpr size_t kMaxKeysPerMessage = 8000;

  // Takes keys in any order, and drops repeats.
  explicit KeySet(std::vector<RouterKey> keys);

  // By AS, then SKI.
  std::span<const RouterKey> keys() const { return keys_; }

  // A hash of the keys alone, so it agrees across restarts and replicas.
  ByteView id() const { return id_; }

  // Every key under this AS and this SKI of 20 bytes.
  std::span<const RouterKey> Find(uint32_t asn, ByteView ski) const;

  // Find, as path validation takes it.
  auto finder() const {
    return [this](uint32_t asn, ByteView ski) { return Find(asn, ski); };
  }

  // A size of 0 means the default, and a large one is capped. A token names a position in the
  // order of keys, so it also serves a later set. InvalidArgument for a bad size or token.
  absl::StatusOr<KeyPage> Page(int32_t size, std::string_view token) const;

  // Empty if more than kMaxKeysPerMessage keys differ.
  std::optional<KeyChange> ChangeSince(const KeySet& older) const;

 private:
  struct Range {
    uint32_t first, count;
  };

  std::vector<RouterKey> keys_;
  absl::flat_hash_map<uint32_t, Range> by_asn_;
  std::array<uint8_t, 32> id_;
};

}  // namespace pathseal::rpki
