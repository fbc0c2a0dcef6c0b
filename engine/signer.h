// Signing of digests, with the nonces and the workers looked after.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "base/bytes.h"
#include "crypto/base/backend.h"
#include "crypto/scheme/hash.h"
#include "crypto/scheme/sign.h"
#include "engine/call.h"
#include "engine/verifier.h"
#include "engine/workers.h"
#include "precompute/stats.h"

namespace pathseal::precompute {
class NoncePool;
}

namespace pathseal::engine {

// Numbered as in the API.
enum class NonceSource : int32_t { kUnspecified = 0, kPooled = 1, kHedged = 2, kDeterministic = 3 };

// INVALID_ARGUMENT for a number that is none of the above.
absl::Status CheckNonceSource(NonceSource source);

struct SigningMethod {
  NonceSource nonce_source = NonceSource::kUnspecified;  // Must pass CheckNonceSource.
  crypto::Hash hash = crypto::Hash::kSha256;             // The one that made the digests.
  crypto::SignOptions format;
};

struct SignerOptions {
  bool force_hedging = false;  // Hedged nonces stand in for pooled ones, and no pool is filled.
  bool verify = false;         // Against faults, which can make a signature reveal its key.
};

// Thread-safe.
class Signer {
 public:
  Signer(crypto::Backend backend, const SignerOptions& options, Workers& workers,
         Verifier& verifier);
  ~Signer();

  // Starts to fill the curve's nonce pool, unless that has been done.
  void Prepare(const crypto::Curve& curve);

  // Writes one signature per digest. Fails if `call` ends, and with INTERNAL if a signature does
  // not verify. No signature may leave after either.
  absl::Status Sign(const Call& call, const crypto::PrivateKey& key, const SigningMethod& method,
                    std::span<const ByteView> digests, std::span<crypto::EncodedSignature> out);

  // See NoncePool.
  void CheckForSnapshot();
  uint64_t snapshots() const;

  // One entry for each curve of this build.
  std::vector<precompute::NoncePoolStats> stats() const;

 private:
  absl::Status Verify(const Call& call, const crypto::PublicKey& key,
                      crypto::SignatureEncoding encoding, std::span<const ByteView> digests,
                      std::span<crypto::EncodedSignature> signatures);

  const crypto::Backend backend_;
  const SignerOptions options_;
  Workers& workers_;
  Verifier& verifier_;
  const std::unique_ptr<precompute::NoncePool> pool_;
};

}  // namespace pathseal::engine
