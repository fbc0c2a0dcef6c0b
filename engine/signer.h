// Signing of digests, with the nonces and the workers looked after.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "base/bytes.h"
#include "crypto/base/backend.h"
#include "crypto/scheme/hash.h"
#include "crypto/scheme/sign.h"
#include "engine/call.h"
#include "engine/nonce_policy.h"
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
  PoolUse pool = PoolUse::kWhereSafe;
  bool verify = false;  // Every signature, against faults. Deterministic ones always are.
  precompute::Machine machine = precompute::Machine::This();
};

struct NonceStats {
  precompute::NoncePoolStats pool;
  NoncePolicy policy;  // On the pool's curve.
};

struct SignerStats {
  std::vector<NonceStats> curves;  // One for each curve of this build.
  NoncePolicy policy;              // A curve whose pool was refused differs.
  uint64_t restore_signs = 0;
};

// Thread-safe.
class Signer {
 public:
  Signer(crypto::Backend backend, const SignerOptions& options, Workers& workers,
         Verifier& verifier);
  ~Signer();

  // Starts to fill the curve's nonce pool, if it is to have one and has not had its try.
  void Prepare(const crypto::Curve& curve);

  // Frees one pool's locked memory. False if there is no pool left.
  bool GiveUpAPool();

  // Writes one signature per digest. Fails if `call` ends, and with INTERNAL if a signature does
  // not verify. No signature may leave after either.
  absl::Status Sign(const Call& call, const crypto::PrivateKey& key, const SigningMethod& method,
                    std::span<const ByteView> digests, std::span<crypto::EncodedSignature> out);

  SignerStats stats() const;

 private:
  // Hedges the nonces that the pool lacks, and all of them without an `epoch`.
  absl::Status SignOnce(const Call& call, const crypto::PrivateKey& key,
                        const SigningMethod& method, std::optional<uint64_t> epoch,
                        std::span<const ByteView> digests, std::span<crypto::EncodedSignature> out);
  absl::Status Verify(const Call& call, const crypto::PublicKey& key,
                      crypto::SignatureEncoding encoding, std::span<const ByteView> digests,
                      std::span<crypto::EncodedSignature> signatures);

  const crypto::Backend backend_;
  const bool verify_all_;
  Workers& workers_;
  Verifier& verifier_;
  mutable precompute::RestoreWatch restores_;
  const NoncePolicy policy_;
  const std::unique_ptr<precompute::NoncePool> pool_;
};

}  // namespace pathseal::engine
