#include "engine/paths/sign.h"

#include "absl/strings/str_format.h"
#include "base/limits.h"
#include "base/status.h"
#include "crypto/scheme/hash.h"
#include "engine/slices.h"
#include "keystore/stored_key.h"

namespace pathseal::engine {
namespace {

// In a response: a path's tag and length; an error's index, code and framing; and what a stream
// wraps around it all.
constexpr size_t kPathOverhead = 4;
constexpr size_t kErrorOverhead = 16;
constexpr size_t kMessageOverhead = 16;

// The results that will be signed.
struct Plan {
  std::vector<bgpsec::Extension> extensions;
  std::vector<uint32_t> indices;  // Of each extension among the results.
  size_t bytes = 0;               // Their greatest size.
};

absl::Status CheckRequest(const SignPathsRequest& request) {
  if (request.targets.empty()) return absl::InvalidArgumentError("the request needs a target");
  absl::Status status = CheckNonceSource(request.nonce_source);
  status.Update(CheckBatchSize(request.routes.size(), "routes"));
  status.Update(CheckBatchSize(request.targets.size(), "targets"));
  status.Update(CheckBatchSize(request.routes.size() * request.targets.size(),
                               "results (routes times targets)"));
  return status;
}

Plan MakePlan(const SignPathsRequest& request, uint32_t signer_as, ItemErrors& errors) {
  Plan plan;
  plan.extensions.reserve(request.routes.size() * request.targets.size());
  plan.indices.reserve(plan.extensions.capacity());
  size_t index = 0;
  for (const bgpsec::Route& route : request.routes) {
    const absl::StatusOr<bgpsec::OutgoingRoute> outgoing = bgpsec::PrepareToSign(route);
    for (const bgpsec::Target& target : request.targets) {
      const absl::StatusOr<bgpsec::Extension> extension =
          outgoing.ok() ? bgpsec::Extension::Create(*outgoing, signer_as, target)
                        : outgoing.status();
      if (extension.ok()) {
        plan.extensions.push_back(*extension);
        plan.indices.push_back(index);
        plan.bytes += extension->max_size();
      } else {
        AddItemError(errors, index, extension.status());
      }
      ++index;
    }
  }
  return plan;
}

absl::Status CheckResponseSize(const Plan& plan, const SignPathsResult& result) {
  size_t size = kMessageOverhead + plan.bytes + kPathOverhead * result.paths.size();
  for (const ItemError& error : result.errors) {
    size += kErrorOverhead + error.status.message().size();
  }
  if (size <= kMaxMessageBytes) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrFormat(
      "the signed paths would take %d bytes, and a response holds %d MiB; send fewer routes or "
      "targets",
      size, kMaxMessageBytes >> 20));
}

absl::StatusOr<std::vector<crypto::EncodedSignature>> Sign(Engine& engine, const Call& call,
                                                           const crypto::PrivateKey& key,
                                                           NonceSource nonce_source,
                                                           const Plan& plan) {
  const size_t count = plan.extensions.size();
  std::vector<crypto::Digest> digests(count);
  std::vector<ByteView> views(count);
  std::vector<crypto::EncodedSignature> signatures(count);
  absl::Status status = engine.workers().Run(
      call, count, HashingSliceSize(count, plan.bytes), [&](size_t begin, size_t end) {
        std::vector<uint8_t> scratch;
        for (size_t i = begin; i < end; ++i) {
          digests[i] = plan.extensions[i].ComputeDigest(scratch);
          views[i] = digests[i].view();
        }
      });
  if (status.ok()) {
    status = engine.signer().Sign(call, key, {.nonce_source = nonce_source}, views, signatures);
  }
  RETURN_IF_ERROR(status);
  return signatures;
}

}  // namespace

absl::StatusOr<SignPathsResult> SignPaths(Engine& engine, const Call& call,
                                          const SignPathsRequest& request) {
  ASSIGN_OR_RETURN(const KeyInUse key,
                   engine.keys().GetToSign(keystore::Purpose::kBgpsec, request.key_name,
                                           request.ski, request.nonce_source));
  RETURN_IF_ERROR(CheckRequest(request));

  SignPathsResult result{.ski = key.pair->ski};
  result.paths.resize(request.routes.size() * request.targets.size());
  const Plan plan = MakePlan(request, key.key->asn, result.errors);
  RETURN_IF_ERROR(CheckResponseSize(plan, result));

  ASSIGN_OR_RETURN(const std::vector<crypto::EncodedSignature> signatures,
                   Sign(engine, engine.keys().WhileUsable(call, key), key.private_key(),
                        request.nonce_source, plan));

  result.storage = std::make_unique_for_overwrite<uint8_t[]>(plan.bytes);
  std::span<uint8_t> unused(result.storage.get(), plan.bytes);
  for (size_t i = 0; i < plan.extensions.size(); ++i) {
    const ByteView path = plan.extensions[i].Write(result.ski, signatures[i].view(), unused);
    result.paths[plan.indices[i]] = path;
    unused = unused.subspan(path.size());
  }
  result.tally = {.curve = &key.curve(),
                  .ok = static_cast<uint32_t>(plan.extensions.size()),
                  .errors = static_cast<uint32_t>(result.paths.size() - plan.extensions.size())};
  return result;
}

}  // namespace pathseal::engine
