// An immutable set of BGPsec router keys.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <ranges>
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
  std::vector<RouterKey> keys;
  std::string next_token;  // Empty on the last page.
};

// Each list is sorted, and has no repeats.
struct KeyChange {
  std::vector<RouterKey> added, removed;
};

// The keys lie in order, in chunks of about a thousand. Where a chunk ends depends on its last key
// alone, so equal sets have equal chunks, however they came about. A set shares the chunks that a
// change leaves alone, which makes copies, changes and comparisons cheap.
class KeySet {
  struct Chunk {
    struct Range {
      uint32_t first, count;
    };

    explicit Chunk(std::span<const RouterKey> sorted);

    std::vector<RouterKey> keys;
    absl::flat_hash_map<uint32_t, Range> by_asn;
    std::array<uint8_t, 32> hash;
  };
  using Chunks = std::vector<std::shared_ptr<const Chunk>>;

  static auto KeysIn(const Chunks& chunks) {
    return chunks | std::views::transform([](const auto& chunk) -> auto& { return chunk->keys; }) |
           std::views::join;
  }

 public:
  static constexpr size_t kDefaultPageSize = 1000;
  // In a page or a change. A key takes 125 bytes in a message, which so stays under 1 MiB.
  static constexpr size_t kMaxKeysPerMessage = 8000;

  KeySet() { Finish({}); }

  // Takes keys in any order, and drops repeats.
  explicit KeySet(std::vector<RouterKey> keys);

  // This set without `removed`, and with `added`.
  KeySet With(const KeyChange& change) const;

  // By AS, then SKI.
  auto keys() const { return KeysIn(chunks_); }
  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }

  // A hash of the keys alone, so it agrees across restarts and replicas.
  ByteView id() const { return id_; }
  bool operator==(const KeySet& other) const { return id_ == other.id_; }

  // Every key under this AS and this SKI of 20 bytes.
  std::span<const RouterKey> Find(uint32_t asn, ByteView ski) const;
  bool Contains(const RouterKey& key) const;

  // Find, as path validation takes it.
  auto finder() const {
    return [this](uint32_t asn, ByteView ski) { return Find(asn, ski); };
  }

  // A size of 0 means the default, and a large one is capped. A token names a position in the
  // order of keys, so it also serves a later set. InvalidArgument for a bad size or token.
  absl::StatusOr<KeyPage> Page(int32_t size, std::string_view token) const;

  // Empty if more than `most` keys differ.
  std::optional<KeyChange> ChangeSince(const KeySet& older, size_t most = kMaxKeysPerMessage) const;

 private:
  using Name = std::pair<uint32_t, crypto::Ski>;

  static Name NameOf(const RouterKey& key) { return {key.asn, key.ski}; }

  // While the set is being built. Cut returns how many keys went into whole chunks.
  explicit KeySet(std::nullopt_t) {}
  void Append(std::shared_ptr<const Chunk> chunk);
  size_t Cut(std::span<const RouterKey> sorted);
  void Finish(std::span<const RouterKey> sorted);

  size_t ChunkFor(const Name& name) const;
  Chunks ChunksNotIn(const KeySet& other) const;

  Chunks chunks_;
  std::vector<Name> last_names_;  // Of each chunk.
  size_t size_ = 0;
  std::array<uint8_t, 32> id_;
};

}  // namespace pathseal::rpki
