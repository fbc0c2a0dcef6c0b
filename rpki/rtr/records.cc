#include "rpki/rtr/records.h"

#include <utility>

#include "base/byte_reader.h"
#include "crypto/scheme/hash.h"

namespace pathseal::rpki::rtr {

bool Records::Change(ByteView record, bool announces) {
  ByteReader fields(record);
  const ByteView ski = fields.Bytes(sizeof(crypto::Ski));
  const uint32_t asn = fields.U32();
  const absl::StatusOr<RouterKey> key = RouterKey::Create(asn, ski, fields.rest());
  if (key.ok()) {
    if ((announces ? removed_ : added_).erase(*key) > 0) return true;
    return keys_.Contains(*key) != announces && (announces ? added_ : removed_).insert(*key).second;
  }
  Hash hash;
  StoreBytes(hash.data(), crypto::ComputeDigest(crypto::Hash::kSha256, {record}).view());
  if (!announces) {
    causes_.erase(hash);
    return unusable_.erase(hash) > 0;
  }
  if (causes_.size() < KeyList::kMaxWarnings) {
    causes_.try_emplace(hash, NameOfKey(asn, ski), key.status().message());
  }
  return unusable_.insert(hash).second;
}

CacheKeys Records::Commit() {
  const KeyChange change{{added_.begin(), added_.end()}, {removed_.begin(), removed_.end()}};
  added_.clear();
  removed_.clear();
  keys_ = keys_.With(change);
  CacheKeys all{.usable = keys_};
  for (const auto& [hash, cause] : causes_) all.notes.Skip(cause.first, cause.second);
  all.notes.skipped = unusable_.size();
  return all;
}

}  // namespace pathseal::rpki::rtr
