#include <cstdint>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/limits.h"
#include "base/status.h"
#include "engine/engine.h"
#include "engine/inputs.h"

namespace pathseal::engine {
namespace {

// So no batch of signatures can outgrow a response, with its errors and framing.
static_assert(2 * kMaxBatchItems * sizeof(crypto::EncodedSignature) < kMaxMessageBytes);

absl::StatusOr<SigningMethod> ChooseMethod(const Format& format, const SignOptions& options,
                                           const crypto::Curve& curve) {
  RETURN_IF_ERROR(format.CheckFit(curve));
  if (!options.sm2_id.empty() && curve.scheme != crypto::Scheme::kSm2) {
    return absl::InvalidArgumentError(
        absl::StrCat("sm2_id applies only to keys on SM2; this one is on ", curve.name));
  }
  if (format.hash == crypto::Hash::kSha1) {
    return absl::InvalidArgumentError("SHA-1 is broken, and serves only to verify old signatures");
  }
  if (format.names_no_hash && options.nonce_source == NonceSource::kDeterministic)
    return BadInput("a deterministic nonce needs the digest's hash to be named");
  RETURN_IF_ERROR(CheckNonceSource(options.nonce_source));
  return SigningMethod{.nonce_source = options.nonce_source,
                       .hash = format.HashOn(curve),
                       .format = {.encoding = format.encoding, .low_s = format.low_s}};
}

// Moves signatures[i] to places[i], which ascend, and leaves the gaps empty.
void Spread(std::span<const uint32_t> places, std::span<crypto::EncodedSignature> signatures) {
  for (size_t i = places.size(); i-- > 0;) {
    if (places[i] == i) return;
    signatures[places[i]] = std::exchange(signatures[i], {});
  }
}

}  // namespace

absl::StatusOr<SignResult> Engine::Sign(const Call& whole_call, const SignRequest& request) {
  const size_t count = request.items.size();
  RETURN_IF_ERROR(CheckBatchSize(count, "items"));
  ASSIGN_OR_RETURN(const KeyInUse key, keys_.GetToSign(keystore::Purpose::kSign, request.key_name,
                                                       request.ski, request.options.nonce_source));
  const Call call = keys_.WhileUsable(whole_call, key);
  ASSIGN_OR_RETURN(const Format format, Format::From(request.options));
  ASSIGN_OR_RETURN(const SigningMethod method, ChooseMethod(format, request.options, key.curve()));

  SignResult result{.signatures = std::vector<crypto::EncodedSignature>(count),
                    .ski = key.pair->ski};
  Digests digests;
  std::vector<ByteView> views;
  std::vector<uint32_t> places;
  views.reserve(count);
  places.reserve(count);
  for (size_t i = 0; i < count; ++i) {
    if (absl::Status status = CheckInput(request.items[i], format, key.curve()); !status.ok()) {
      AddItemError(result.errors, i, std::move(status));
      continue;
    }
    digests.Add(request.items[i], key.pair->public_key, format, views.emplace_back());
    places.push_back(i);
  }
  RETURN_IF_ERROR(digests.Compute(call, workers_));
  RETURN_IF_ERROR(signer_.Sign(call, key.private_key(), method, views,
                               std::span(result.signatures).first(views.size())));
  Spread(places, result.signatures);
  result.tally = {.curve = &key.curve(),
                  .ok = static_cast<uint32_t>(views.size()),
                  .errors = static_cast<uint32_t>(count - views.size())};
  return result;
}

}  // namespace pathseal::engine
