#include "rpki/key_set.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/escaping.h"
#include "base/byte_reader.h"
#include "crypto/curves/registry.h"
#include "crypto/scheme/hash.h"

namespace pathseal::rpki {
namespace {

// The set's identifier hashes these records, so replicas agree only while their form stays.
void AppendRecord(std::string& out, const RouterKey& key) {
  AppendU32(out, key.asn);
  AppendBytes(out, key.ski);
  out += key.key.Unpack().ToSec1();
}

std::string TokenAfter(const RouterKey& key) {
  std::string record;
  AppendRecord(record, key);
  return absl::WebSafeBase64Escape(record);
}

std::optional<RouterKey> ParseToken(std::string_view token) {
  std::string record;
  if (!absl::WebSafeBase64Unescape(token, &record)) return std::nullopt;
  ByteReader reader(AsBytes(record));
  const uint32_t asn = reader.U32();
  crypto::Ski ski{};
  StoreBytes(ski.data(), reader.Bytes(ski.size()));
  const absl::StatusOr<crypto::PublicKey> key =
      crypto::PublicKey::FromSec1(crypto::P256(), reader.rest());
  if (!key.ok()) return std::nullopt;
  return RouterKey{asn, ski, crypto::PackedKey(*key)};
}

// True for one AS and SKI in 1,024. One key may serve many ASes, so both are mixed in. This too
// goes into the identifier.
bool EndsChunk(const RouterKey& key) {
  return (LoadU32(key.ski.data()) + key.asn * 0x9e3779b1U) >> 22 == 0;
}

}  // namespace

KeySet::Chunk::Chunk(std::span<const RouterKey> sorted) : keys(sorted.begin(), sorted.end()) {
  std::string records;
  for (uint32_t i = 0; i < keys.size(); ++i) {
    ++by_asn.try_emplace(keys[i].asn, Range{.first = i, .count = 0}).first->second.count;
    AppendRecord(records, keys[i]);
  }
  StoreBytes(hash.data(), crypto::ComputeDigest(crypto::Hash::kSha256, {AsBytes(records)}).view());
}

KeySet::KeySet(std::vector<RouterKey> keys) {
  std::ranges::sort(keys);
  keys.erase(std::ranges::unique(keys).begin(), keys.end());
  Finish(keys);
}

void KeySet::Append(std::shared_ptr<const Chunk> chunk) {
  size_ += chunk->keys.size();
  last_names_.push_back(NameOf(chunk->keys.back()));
  chunks_.push_back(std::move(chunk));
}

// Keys of one AS and SKI stay together.
size_t KeySet::Cut(std::span<const RouterKey> sorted) {
  size_t begin = 0;
  for (size_t end = 1; end <= sorted.size(); ++end) {
    if (!EndsChunk(sorted[end - 1])) continue;
    if (end < sorted.size() && NameOf(sorted[end]) == NameOf(sorted[end - 1])) continue;
    Append(std::make_shared<Chunk>(sorted.subspan(begin, end - begin)));
    begin = end;
  }
  return begin;
}

void KeySet::Finish(std::span<const RouterKey> sorted) {
  sorted = sorted.subspan(Cut(sorted));
  if (!sorted.empty()) Append(std::make_shared<Chunk>(sorted));
  std::string hashes;
  for (const auto& chunk : chunks_) AppendBytes(hashes, chunk->hash);
  StoreBytes(id_.data(), crypto::ComputeDigest(crypto::Hash::kSha256, {AsBytes(hashes)}).view());
}

KeySet KeySet::With(const KeyChange& change) const {
  KeySet result(std::nullopt);
  std::span<const RouterKey> added = change.added, removed = change.removed;
  std::vector<RouterKey> open;  // Keys after the last whole chunk of `result`.
  for (size_t i = 0; i < chunks_.size(); ++i) {
    // Takes the keys that fall to this chunk. The last one gets all that are left.
    const auto take = [&](std::span<const RouterKey>& keys) {
      const auto end = i + 1 == chunks_.size()
                           ? keys.end()
                           : std::ranges::upper_bound(keys, last_names_[i], {}, NameOf);
      const std::span taken(keys.begin(), end);
      keys = keys.subspan(taken.size());
      return taken;
    };
    const std::span coming = take(added), going = take(removed);
    if (open.empty() && coming.empty() && going.empty()) {
      result.Append(chunks_[i]);
      continue;
    }
    std::vector<RouterKey> staying;
    std::ranges::set_difference(chunks_[i]->keys, going, std::back_inserter(staying));
    std::ranges::set_union(staying, coming, std::back_inserter(open));
    open.erase(open.begin(), open.begin() + result.Cut(open));
  }
  result.Finish(chunks_.empty() ? added : open);
  return result;
}

// The count of chunks, if the name comes after them all.
size_t KeySet::ChunkFor(const Name& name) const {
  return std::ranges::lower_bound(last_names_, name) - last_names_.begin();
}

std::span<const RouterKey> KeySet::Find(uint32_t asn, ByteView ski) const {
  if (ski.size() != sizeof(crypto::Ski)) return {};
  Name name(asn, {});
  StoreBytes(name.second.data(), ski);
  const size_t index = ChunkFor(name);
  if (index == chunks_.size()) return {};
  const Chunk& chunk = *chunks_[index];
  const auto found = chunk.by_asn.find(asn);
  if (found == chunk.by_asn.end()) return {};
  const auto of_as = std::span(chunk.keys).subspan(found->second.first, found->second.count);
  if (of_as.size() == 1) return of_as.first(of_as[0].ski == name.second);  // The usual case.
  return std::ranges::equal_range(of_as, name.second, {}, &RouterKey::ski);
}

bool KeySet::Contains(const RouterKey& key) const {
  return std::ranges::binary_search(Find(key.asn, key.ski), key);
}

absl::StatusOr<KeyPage> KeySet::Page(int32_t size, std::string_view token) const {
  if (size < 0) return absl::InvalidArgumentError("page_size is negative");
  const std::optional<RouterKey> last = token.empty() ? std::nullopt : ParseToken(token);
  if (!token.empty() && !last) {
    return absl::InvalidArgumentError("page_token did not come from ListRouterKeys");
  }
  const size_t count = size == 0 ? kDefaultPageSize : std::min<size_t>(size, kMaxKeysPerMessage);
  KeyPage page;
  for (const auto& chunk : std::span(chunks_).subspan(last ? ChunkFor(NameOf(*last)) : 0)) {
    for (const RouterKey& key : chunk->keys) {
      if (last && key <= *last) continue;
      if (page.keys.size() == count) {
        page.next_token = TokenAfter(page.keys.back());
        return page;
      }
      page.keys.push_back(key);
    }
  }
  return page;
}

KeySet::Chunks KeySet::ChunksNotIn(const KeySet& other) const {
  absl::flat_hash_set<std::string_view> theirs;
  for (const auto& chunk : other.chunks_) theirs.insert(AsString(chunk->hash));
  Chunks own;
  std::ranges::copy_if(chunks_, std::back_inserter(own),
                       [&](const auto& chunk) { return !theirs.contains(AsString(chunk->hash)); });
  return own;
}

std::optional<KeyChange> KeySet::ChangeSince(const KeySet& older, size_t most) const {
  const Chunks new_chunks = ChunksNotIn(older), old_chunks = older.ChunksNotIn(*this);
  auto new_keys = KeysIn(new_chunks), old_keys = KeysIn(old_chunks);
  KeyChange change;
  auto now = new_keys.begin(), before = old_keys.begin();
  while (now != new_keys.end() || before != old_keys.end()) {
    if (before == old_keys.end() || (now != new_keys.end() && *now < *before)) {
      change.added.push_back(*now++);
    } else if (now == new_keys.end() || *before < *now) {
      change.removed.push_back(*before++);
    } else {
      ++now, ++before;
    }
    if (change.added.size() + change.removed.size() > most) return std::nullopt;
  }
  return change;
}

}  // namespace pathseal::rpki
