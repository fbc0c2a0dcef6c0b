#include "engine/signer.h"

#include <algorithm>

#include "absl/log/check.h"
#include "absl/log/log.h"
#include "absl/strings/str_cat.h"
#include "crypto/scheme/nonce.h"
#include "engine/slices.h"
#include "precompute/nonce_pool.h"

namespace pathseal::engine {
namespace {

// On the vector back end, if the pool is empty.
constexpr size_t kSignaturesPerSlice = 256;

}  // namespace

absl::Status CheckNonceSource(NonceSource source) {
  if (source >= NonceSource::kUnspecified && source <= NonceSource::kDeterministic) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(absl::StrCat("unknown nonce source ", source));
}

// Under sustained load the workers make their own nonces, so refilling needs only some CPUs.
Signer::Signer(crypto::Backend backend, const SignerOptions& options, Workers& workers,
               Verifier& verifier)
    : backend_(backend),
      options_(options),
      workers_(workers),
      verifier_(verifier),
      pool_(std::make_unique<precompute::NoncePool>(backend, (workers.threads() + 3) / 4)) {}

Signer::~Signer() = default;

void Signer::Prepare(const crypto::Curve& curve) {
  if (!options_.force_hedging) pool_->Start(curve);
}

void Signer::CheckForSnapshot() { pool_->CheckForSnapshot(); }
uint64_t Signer::snapshots() const { return pool_->snapshots(); }

absl::Status Signer::Sign(const Call& call, const crypto::PrivateKey& key,
                          const SigningMethod& method, std::span<const ByteView> digests,
                          std::span<crypto::EncodedSignature> out) {
  CHECK_EQ(digests.size(), out.size());
  const size_t slice_size = CurveSliceSize(key.curve(), backend_, kSignaturesPerSlice);
  absl::Status status =
      workers_.Run(call, digests.size(), slice_size, [&](size_t begin, size_t end) {
        const std::span<const ByteView> slice = digests.subspan(begin, end - begin);
        std::vector<crypto::Nonce> nonces(slice.size());
        if (method.nonce_source == NonceSource::kDeterministic) {
          DeriveNonces(key, backend_, crypto::Derivation::kDeterministic, method.hash, slice,
                       nonces);
        } else if (method.nonce_source == NonceSource::kHedged || options_.force_hedging) {
          DeriveNonces(key, backend_, crypto::Derivation::kHedged, method.hash, slice, nonces);
        } else {
          pool_->Take(key.curve(), nonces);
        }
        SignBatch(key, backend_, method.format, slice, nonces, out.subspan(begin, slice.size()));
      });
  if (status.ok() && options_.verify)
    status = Verify(call, key.public_key(), method.format.encoding, digests, out);
  status.Update(call.Check());
  return status;
}

absl::Status Signer::Verify(const Call& call, const crypto::PublicKey& key,
                            crypto::SignatureEncoding encoding, std::span<const ByteView> digests,
                            std::span<crypto::EncodedSignature> signatures) {
  std::vector<crypto::VerifyItem> items(digests.size());
  for (size_t i = 0; i < items.size(); ++i)
    items[i] = {&key, {}, digests[i], signatures[i].view(), encoding};
  std::vector<crypto::Verdict> verdicts(items.size());
  if (absl::Status status = verifier_.Verify(call, items, verdicts); !status.ok()) return status;
  if (std::ranges::count(verdicts, crypto::Verdict::kValid) == std::ssize(verdicts))
    return absl::OkStatus();
  crypto::Wipe(signatures.data(), signatures.size_bytes());
  LOG(ERROR) << "A new signature did not verify: suspect this machine's CPU or memory";
  return absl::InternalError("a new signature did not verify, so none of its batch was released");
}

std::vector<precompute::NoncePoolStats> Signer::stats() const { return pool_->stats(); }

}  // namespace pathseal::engine
