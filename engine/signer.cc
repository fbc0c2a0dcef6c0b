#include "engine/signer.h"

#include "absl/log/check.h"
#include "absl/strings/str_cat.h"
#include "crypto/scheme/nonce.h"
#include "precompute/nonce_pool.h"

namespace pathseal::engine {
namespace {

// About 0.3 ms if the pool is empty.
constexpr size_t kSignaturesPerSlice = 256;

}  // namespace

absl::Status CheckNonceSource(NonceSource source) {
  if (source >= NonceSource::kUnspecified && source <= NonceSource::kDeterministic) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(absl::StrCat("unknown nonce source ", source));
}

// Under sustained load the workers make their own nonces, so refilling needs only some CPUs.
Signer::Signer(crypto::Backend backend, Workers& workers)
    : backend_(backend),
      workers_(workers),
      pool_(std::make_unique<precompute::NoncePool>(backend, (workers.threads() + 3) / 4)) {}

Signer::~Signer() = default;

void Signer::Prepare(const crypto::Curve& curve) { pool_->Start(curve); }

absl::Status Signer::Sign(const Call& call, const crypto::PrivateKey& key,
                          const SigningMethod& method, std::span<const ByteView> digests,
                          std::span<crypto::EncodedSignature> out) {
  CHECK_EQ(digests.size(), out.size());
  return workers_.Run(call, digests.size(), kSignaturesPerSlice, [&](size_t begin, size_t end) {
    const std::span<const ByteView> slice = digests.subspan(begin, end - begin);
    std::vector<crypto::Nonce> nonces(slice.size());
    if (method.nonce_source == NonceSource::kDeterministic) {
      DeriveNonces(key, backend_, crypto::Derivation::kDeterministic, method.hash, slice, nonces);
    } else if (method.nonce_source == NonceSource::kHedged) {
      DeriveNonces(key, backend_, crypto::Derivation::kHedged, method.hash, slice, nonces);
    } else {
      pool_->Take(key.curve(), nonces);
    }
    SignBatch(key, backend_, method.format, slice, nonces, out.subspan(begin, slice.size()));
  });
}

std::vector<precompute::NoncePoolStats> Signer::stats() const { return pool_->stats(); }

}  // namespace pathseal::engine
