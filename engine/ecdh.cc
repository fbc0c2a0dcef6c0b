#include "crypto/scheme/ecdh.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/limits.h"
#include "base/status.h"
#include "crypto/encoding/public_key.h"
#include "engine/engine.h"
#include "engine/slices.h"

namespace pathseal::engine {
namespace {

constexpr size_t kPeersPerSlice = 64;  // On the vector back end.

// So no batch can outgrow a response: a secret and an ephemeral key take under 400 bytes.
static_assert(kMaxBatchItems * 400 < kMaxMessageBytes);

struct Peer {
  absl::StatusOr<crypto::PublicKey> key;
  const crypto::Curve* curve = nullptr;  // For the tally: known even for some peers that failed.
};

// `own` is null for ephemeral keys.
Peer CheckPeer(const InlineKey& encoded, const KeyInUse* own, const Keys& keys) {
  Peer peer{crypto::ParsePublicKey(encoded.data, encoded.curve), own ? &own->curve() : nullptr};
  if (!peer.key.ok()) return peer;
  const crypto::Curve& curve = peer.key->curve();
  if (own == nullptr) {
    peer.curve = &curve;
    if (absl::Status status = keys.CheckCurve(curve); !status.ok()) peer.key = status;
  } else if (&curve != peer.curve) {
    peer.key = absl::InvalidArgumentError(
        absl::StrCat("the peer is on ", curve.name, ", but the key is on ", peer.curve->name));
  }
  return peer;
}

// Serves the peers at `places`, which share a curve.
void Agree(crypto::Backend backend, bool cofactor, const KeyInUse* own, std::span<const Peer> peers,
           std::span<const uint32_t> places, std::span<Agreement> agreements) {
  const crypto::Curve& curve = *peers[places[0]].curve;
  std::vector<crypto::PrivateKey> ephemeral;
  if (own == nullptr) ephemeral = crypto::PrivateKey::GenerateBatch(curve, backend, places.size());
  std::vector<crypto::EcdhItem> items(places.size());
  for (size_t i = 0; i < places.size(); ++i) {
    const crypto::PrivateKey& key = own ? own->private_key() : ephemeral[i];
    Agreement& out = agreements[places[i]];
    if (own == nullptr) out.ephemeral_public_key = EncodeSpki(key.public_key());
    out.secret_size = curve.field_bytes();
    items[i] = {&key, &*peers[places[i]].key, {out.secret->data(), out.secret_size}};
  }
  EcdhBatch(backend, items,
            cofactor ? crypto::EcdhVariant::kCofactor : crypto::EcdhVariant::kPlain);
}

// Cuts `places` into slices of one curve.
std::vector<std::span<const uint32_t>> SliceByCurve(crypto::Backend backend,
                                                    std::span<const Peer> peers,
                                                    std::span<uint32_t> places) {
  std::vector<std::span<const uint32_t>> slices;
  while (!places.empty()) {
    const crypto::Curve& curve = *peers[places[0]].curve;
    const auto others =
        std::ranges::partition(places, [&](uint32_t i) { return peers[i].curve == &curve; });
    const size_t alike = places.size() - others.size();
    const size_t size = CurveSliceSize(curve, backend, kPeersPerSlice);
    for (size_t at = 0; at < alike; at += size)
      slices.emplace_back(places.subspan(at, std::min(size, alike - at)));
    places = others;
  }
  return slices;
}

}  // namespace

absl::StatusOr<EcdhResult> Engine::Ecdh(const Call& whole_call, const EcdhRequest& request) {
  const size_t count = request.peers.size();
  RETURN_IF_ERROR(CheckBatchSize(count, "peers"));
  KeyInUse named;
  if (!request.key_name.empty()) {
    ASSIGN_OR_RETURN(named, keys_.GetFor(keystore::Purpose::kEcdh, request.key_name, request.ski));
  } else if (!request.ski.empty()) {
    return absl::InvalidArgumentError("ski pins a stored key, but key_name is empty");
  }

  const KeyInUse* own = named.key ? &named : nullptr;
  const Call call = own ? keys_.WhileUsable(whole_call, *own) : whole_call;

  EcdhResult result{.agreements = std::vector<Agreement>(count)};
  if (own != nullptr) result.ski = own->pair->ski;
  std::vector<Peer> peers(count);
  RETURN_IF_ERROR(workers_.Run(call, count, kKeysPerSlice, [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) peers[i] = CheckPeer(request.peers[i], own, keys_);
  }));

  std::vector<uint32_t> usable;
  usable.reserve(count);
  for (size_t i = 0; i < count; ++i) {
    Tally& tally = TallyFor(result.tallies, peers[i].curve);
    if (peers[i].key.ok()) {
      ++tally.ok;
      usable.push_back(i);
    } else {
      ++tally.errors;
      AddItemError(result.errors, i, peers[i].key.status());
    }
  }
  const auto slices = SliceByCurve(backend_, peers, usable);
  RETURN_IF_ERROR(workers_.Run(call, slices.size(), 1, [&](size_t index, size_t) {
    Agree(backend_, request.cofactor, own, peers, slices[index], result.agreements);
  }));
  RETURN_IF_ERROR(call.Check());
  return result;
}

}  // namespace pathseal::engine
