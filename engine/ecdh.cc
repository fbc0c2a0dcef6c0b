#include "crypto/scheme/ecdh.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "crypto/encoding/public_key.h"
#include "engine/engine.h"
#include "engine/slices.h"

namespace pathseal::engine {
namespace {

constexpr size_t kPeersPerSlice = 64;  // On the vector back end.

// So no batch can outgrow a response: a SubjectPublicKeyInfo is two coordinates and a header.
static_assert(kMaxBatchItems * 6 * crypto::kMaxBytes < kMaxMessageBytes);

struct Peer {
  absl::StatusOr<crypto::PublicKey> key;
  const crypto::Curve* curve = nullptr;  // For the tally: known even for some peers that failed.
};

// `own` is null for ephemeral keys.
Peer CheckPeer(const InlineKey& encoded, const keystore::StoredKey* own, const Keys& keys) {
  Peer peer{crypto::ParsePublicKey(encoded.data, encoded.curve), own ? &own->curve() : nullptr};
  if (!peer.key.ok()) return peer;
  const crypto::Curve& curve = peer.key->curve();
  if (own == nullptr) {
    peer.curve = &curve;
    if (absl::Status status = keys.CheckStrength(curve); !status.ok()) peer.key = status;
  } else if (&curve != peer.curve) {
    peer.key = absl::InvalidArgumentError(
        absl::StrCat("the peer is on ", curve.name, ", but the key is on ", peer.curve->name));
  }
  return peer;
}

// Serves those of `peers` that are on `curve`.
void Agree(crypto::Backend backend, const crypto::Curve& curve, const keystore::StoredKey* own,
           std::span<const Peer> peers, std::span<Agreement> out) {
  const auto is_served = [&](const Peer& peer) { return peer.key.ok() && peer.curve == &curve; };
  std::vector<crypto::PrivateKey> ephemeral;
  if (own == nullptr) {
    ephemeral =
        crypto::PrivateKey::GenerateBatch(curve, backend, std::ranges::count_if(peers, is_served));
  }
  std::vector<crypto::EcdhItem> items;
  items.reserve(peers.size());
  for (size_t i = 0; i < peers.size(); ++i) {
    if (!is_served(peers[i])) continue;
    const crypto::PrivateKey& key = own ? *own->private_key : ephemeral[items.size()];
    if (own == nullptr) out[i].ephemeral_public_key = EncodeSpki(key.public_key());
    out[i].secret_size = curve.field_bytes();
    items.push_back({&key, &*peers[i].key, {out[i].secret->data(), curve.field_bytes()}});
  }
  EcdhBatch(backend, items);
}

}  // namespace

absl::StatusOr<EcdhResult> Engine::Ecdh(const Call& whole_call, const EcdhRequest& request) {
  const size_t count = request.peers.size();
  if (absl::Status status = CheckBatchSize(count, "peers"); !status.ok()) return status;
  keystore::KeyHandle own;
  if (!request.key_name.empty()) {
    absl::StatusOr<keystore::KeyHandle> named =
        keys_.GetFor(keystore::Purpose::kEcdh, request.key_name);
    if (!named.ok()) return named.status();
    own = std::move(*named);
  }

  const Call call = own ? keys_.WhileStored(whole_call, *own) : whole_call;
  if (own == nullptr) signer_.CheckForSnapshot();

  EcdhResult result{.agreements = std::vector<Agreement>(count)};
  std::vector<Peer> peers(count);
  const size_t slice_size = CurveSliceSize(backend_, kPeersPerSlice);
  absl::Status status = workers_.Run(call, count, slice_size, [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) peers[i] = CheckPeer(request.peers[i], own.get(), keys_);
    // Each pass serves one curve: that of the first peer still waiting.
    for (size_t i = begin; i < end; ++i) {
      if (!peers[i].key.ok() || result.agreements[i].secret_size > 0) continue;
      Agree(backend_, *peers[i].curve, own.get(), std::span(peers).subspan(i, end - i),
            std::span(result.agreements).subspan(i, end - i));
    }
  });
  status.Update(call.Check());
  if (!status.ok()) return status;

  for (size_t i = 0; i < count; ++i) {
    Tally& tally = TallyFor(result.tallies, peers[i].curve);
    ++(peers[i].key.ok() ? tally.ok : tally.errors);
    if (!peers[i].key.ok()) AddItemError(result.errors, i, peers[i].key.status());
  }
  return result;
}

}  // namespace pathseal::engine
