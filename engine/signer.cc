#include "engine/signer.h"

#include <algorithm>

#include "absl/log/check.h"
#include "absl/log/log.h"
#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "crypto/scheme/nonce.h"
#include "engine/slices.h"
#include "precompute/nonce_pool.h"

namespace pathseal::engine {
namespace {

// On the vector back end, if the pool is empty.
constexpr size_t kSignaturesPerSlice = 256;

// Digests in memory of their own. If a bit of one flips after its nonce is derived, the signature
// is right for the flipped digest, and shares its nonce with the true one's. So it is verified
// against this copy.
class DigestCopies {
 public:
  explicit DigestCopies(std::span<const ByteView> digests) {
    for (const ByteView digest : digests) bytes_.insert(bytes_.end(), digest.begin(), digest.end());
    ByteView rest = bytes_;
    for (const ByteView digest : digests) {
      views_.push_back(rest.first(digest.size()));
      rest = rest.subspan(digest.size());
    }
  }

  std::span<const ByteView> views() const { return views_; }

 private:
  std::vector<uint8_t> bytes_;
  std::vector<ByteView> views_;
};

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
      verify_all_(options.verify),
      workers_(workers),
      verifier_(verifier),
      restores_(options.machine.vmclock),
      policy_(ChooseNoncePolicy(options.pool, options.machine, restores_.has_generation_counter())),
      pool_(std::make_unique<precompute::NoncePool>(
          backend, policy_.pooled ? (workers.threads() + 3) / 4 : 0)) {}

Signer::~Signer() = default;

void Signer::Prepare(const crypto::Curve& curve) {
  if (policy_.pooled) pool_->Start(curve);
}

bool Signer::GiveUpAPool() { return pool_->GiveUpOne(); }

absl::Status Signer::Sign(const Call& call, const crypto::PrivateKey& key,
                          const SigningMethod& method, std::span<const ByteView> digests,
                          std::span<crypto::EncodedSignature> out) {
  CHECK_EQ(digests.size(), out.size());
  const bool verify = verify_all_ || method.nonce_source == NonceSource::kDeterministic;
  const DigestCopies copies(verify ? digests : digests.first(0));
  std::optional<uint64_t> epoch;
  if (policy_.pooled && method.nonce_source <= NonceSource::kPooled) epoch = restores_.Look();
  RETURN_IF_ERROR(SignOnce(call, key, method, epoch, digests, out));
  // After a restore, another copy may have put those nonces to other messages. A restore after
  // this look is harmless: every copy then holds the same signatures.
  if (epoch && restores_.Look() != *epoch) {
    Wipe(out.data(), out.size_bytes());
    RETURN_IF_ERROR(SignOnce(call, key, method, std::nullopt, digests, out));
  }
  if (verify) {
    RETURN_IF_ERROR(Verify(call, key.public_key(), method.format.encoding, copies.views(), out));
  }
  return call.Check();
}

absl::Status Signer::SignOnce(const Call& call, const crypto::PrivateKey& key,
                              const SigningMethod& method, std::optional<uint64_t> epoch,
                              std::span<const ByteView> digests,
                              std::span<crypto::EncodedSignature> out) {
  const size_t slice_size = CurveSliceSize(key.curve(), backend_, kSignaturesPerSlice);
  return workers_.Run(call, digests.size(), slice_size, [&](size_t begin, size_t end) {
    const std::span<const ByteView> slice = digests.subspan(begin, end - begin);
    std::vector<crypto::Nonce> nonces(slice.size());
    if (method.nonce_source == NonceSource::kDeterministic) {
      MakeDeterministicNonces(key, backend_, method.hash, slice, nonces);
    } else if (const size_t pooled = epoch ? pool_->Take(key.curve(), *epoch, nonces) : 0;
               pooled < slice.size()) {
      MakeHedgedNonces(key, backend_, slice.subspan(pooled), std::span(nonces).subspan(pooled));
    }
    SignBatch(key, backend_, method.format, slice, nonces, out.subspan(begin, slice.size()));
  });
}

absl::Status Signer::Verify(const Call& call, const crypto::PublicKey& key,
                            crypto::SignatureEncoding encoding, std::span<const ByteView> digests,
                            std::span<crypto::EncodedSignature> signatures) {
  std::vector<crypto::VerifyItem> items(digests.size());
  for (size_t i = 0; i < items.size(); ++i)
    items[i] = {&key, {}, digests[i], signatures[i].view(), encoding};
  std::vector<crypto::Verdict> verdicts(items.size());
  RETURN_IF_ERROR(verifier_.Verify(call, items, verdicts));
  if (std::ranges::count(verdicts, crypto::Verdict::kValid) == std::ssize(verdicts))
    return absl::OkStatus();
  Wipe(signatures.data(), signatures.size_bytes());
  LOG(ERROR) << "A new signature did not verify: suspect this machine's CPU or memory";
  return absl::InternalError("a new signature did not verify, so none of its batch was released");
}

SignerStats Signer::stats() const {
  SignerStats stats{.policy = policy_, .restore_signs = restores_.Look()};
  bool any_refused = false, any_serves = false;
  for (const precompute::NoncePoolStats& pool : pool_->stats()) {
    stats.curves.push_back({pool, pool.refused ? kNoLockedMemory : policy_});
    any_refused |= pool.refused;
    any_serves |= pool.capacity > 0;
  }
  if (any_refused && !any_serves) stats.policy = kNoLockedMemory;
  return stats;
}

}  // namespace pathseal::engine
