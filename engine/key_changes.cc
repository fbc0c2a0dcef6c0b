// The methods of Keys that change the store.
#include <utility>

#include "absl/time/clock.h"
#include "base/status.h"
#include "crypto/curves/registry.h"
#include "engine/keys.h"

namespace pathseal::engine {
namespace {

using keystore::Changed;
using keystore::PairHandle;
using keystore::StoredKey;

int64_t UnixNow() { return absl::ToUnixSeconds(absl::Now()); }

}  // namespace

absl::StatusOr<PairHandle> Keys::Generate(const crypto::Curve& curve) const {
  RETURN_IF_ERROR(CheckCurve(curve));
  return keystore::MakePair(crypto::PrivateKey::Generate(curve, backend_));
}

absl::StatusOr<PairHandle> Keys::Parse(ByteView data) const {
  ASSIGN_OR_RETURN(PairHandle pair, keystore::ImportPair(data, backend_));
  const crypto::Curve& curve = pair->public_key.curve();
  RETURN_IF_ERROR(pair->private_key ? CheckCurve(curve) : self_tests_.Check(curve));
  return pair;
}

Keys::Result Keys::Add(const NewKey& key, PairHandle pair, const Permit& permit) {
  StoredKey stored = StoredKey::Of(key.name, key.purpose, key.asn, std::move(pair), UnixNow());
  stored.versions[0].id = AsString(key.id);
  ASSIGN_OR_RETURN(keystore::KeyHandle added, store_->Add(std::move(stored), permit));
  KeepKeysLocked();
  PrepareToSign(*added);
  return added;
}

Keys::Result Keys::Create(const NewKey& key, std::string_view curve_name, const Permit& permit) {
  ASSIGN_OR_RETURN(const crypto::Curve* curve,
                   crypto::FindCurve(curve_name.empty() ? "P-256" : curve_name));
  ASSIGN_OR_RETURN(PairHandle pair, Generate(*curve));
  return Add(key, std::move(pair), permit);
}

Keys::Result Keys::Import(const NewKey& key, ByteView data, const Permit& permit) {
  ASSIGN_OR_RETURN(PairHandle pair, Parse(data));
  return Add(key, std::move(pair), permit);
}

Keys::Result Keys::Rotate(std::string_view name, std::optional<ByteView> data, bool stage,
                          const Permit& permit) {
  const auto add = [&](StoredKey& key) -> Changed {
    ASSIGN_OR_RETURN(PairHandle pair, data ? Parse(*data) : Generate(key.curve()));
    return AddVersion(key, std::move(pair), stage, UnixNow());
  };
  Result rotated = store_->Change(name, add, permit);
  KeepKeysLocked();
  return rotated;
}

Keys::Result Keys::Activate(std::string_view name, ByteView ski, const Readiness& readiness,
                            const Permit& permit) {
  const auto activate = [&](StoredKey& key) -> Changed {
    const StoredKey before = key;
    ASSIGN_OR_RETURN(crypto::Ski chosen, keystore::Activate(key, ski, UnixNow()));
    if (readiness && chosen != before.active().ski())
      RETURN_IF_ERROR(readiness(before, *before.Find(chosen)));
    return chosen;
  };
  return store_->Change(name, activate, permit);
}

Keys::Result Keys::Retire(std::string_view name, ByteView ski, const Permit& permit) {
  return store_->Change(
      name, [&](StoredKey& key) { return keystore::Retire(key, ski, UnixNow()); }, permit);
}

Keys::Result Keys::SetDisabled(std::string_view name, bool disabled, const Permit& permit) {
  const auto set = [&](StoredKey& key) -> Changed {
    key.disabled = disabled;
    return key.active().ski();
  };
  return store_->Change(name, set, permit);
}

Keys::Result Keys::KeepChain(std::string_view name, ByteView chain, const Permit& permit) {
  return store_->Change(
      name, [&](StoredKey& key) { return keystore::KeepChain(key, chain); }, permit);
}

absl::Status Keys::Delete(std::string_view name, std::span<const ByteView> skis,
                          const Permit& permit) {
  return store_->Delete(name, skis, permit);
}

}  // namespace pathseal::engine
