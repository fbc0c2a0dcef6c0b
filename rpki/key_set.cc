#include "rpki/key_set.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "absl/strings/escaping.h"
#include "base/byte_reader.h"
#include "crypto/curves/registry.h"
#include "crypto/scheme/hash.h"

namespace pathseal::rpki {
namespace {

// The set's identifier hashes these records, so their form must never change.
void AppendRecord(std::string& out, const RouterKey& key) {
  AppendU32(out, key.asn);
  AppendBytes(out, key.ski);
  out += key.key.ToSec1();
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
  return RouterKey{asn, ski, *key};
}

}  // namespace

KeySet::KeySet(std::vector<RouterKey> keys) : keys_(std::move(keys)) {
  std::ranges::sort(keys_);
  keys_.erase(std::ranges::unique(keys_).begin(), keys_.end());

  std::string records;
  by_asn_.reserve(keys_.size());
  for (uint32_t i = 0; i < keys_.size(); ++i) {
    ++by_asn_.try_emplace(keys_[i].asn, Range{.first = i, .count = 0}).first->second.count;
    AppendRecord(records, keys_[i]);
  }
  const crypto::Digest digest = crypto::ComputeDigest(crypto::Hash::kSha256, {AsBytes(records)});
  StoreBytes(id_.data(), digest.view());
}

std::span<const RouterKey> KeySet::Find(uint32_t asn, ByteView ski) const {
  const auto found = by_asn_.find(asn);
  if (found == by_asn_.end() || ski.size() != sizeof(crypto::Ski)) return {};
  const std::span of_as = keys().subspan(found->second.first, found->second.count);
  if (of_as.size() == 1) {  // The usual case.
    return of_as.first(std::memcmp(of_as[0].ski.data(), ski.data(), sizeof(crypto::Ski)) == 0);
  }
  crypto::Ski wanted;
  StoreBytes(wanted.data(), ski);
  return std::ranges::equal_range(of_as, wanted, {}, &RouterKey::ski);
}

absl::StatusOr<KeyPage> KeySet::Page(int32_t size, std::string_view token) const {
  if (size < 0) return absl::InvalidArgumentError("page_size is negative");
  std::span<const RouterKey> rest = keys_;
  if (!token.empty()) {
    const std::optional<RouterKey> last = ParseToken(token);
    if (!last) return absl::InvalidArgumentError("page_token did not come from ListRouterKeys");
    rest = {std::ranges::upper_bound(rest, *last), rest.end()};
  }
  const size_t count = size == 0 ? kDefaultPageSize : std::min<size_t>(size, kMaxKeysPerMessage);
  if (rest.size() <= count) return KeyPage{.keys = rest};
  return KeyPage{.keys = rest.first(count), .next_token = TokenAfter(rest[count - 1])};
}

std::optional<KeyChange> KeySet::ChangeSince(const KeySet& older) const {
  KeyChange change;
  auto now = keys_.begin(), before = older.keys_.begin();
  while (now != keys_.end() || before != older.keys_.end()) {
    if (before == older.keys_.end() || (now != keys_.end() && *now < *before)) {
      change.added.push_back(*now++);
    } else if (now == keys_.end() || *before < *now) {
      change.removed.push_back(*before++);
    } else {
      ++now, ++before;
    }
    if (change.added.size() + change.removed.size() > kMaxKeysPerMessage) return std::nullopt;
  }
  return change;
}

}  // namespace pathseal::rpki
