// Batches in, results out: signing, verification and key agreement over the stored keys.
#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "crypto/base/backend.h"
#include "engine/call.h"
#include "engine/keys.h"
#include "engine/requests.h"
#include "engine/selftest.h"
#include "engine/signer.h"
#include "engine/verifier.h"
#include "engine/workers.h"
#include "precompute/hop_cache.h"
#include "precompute/stats.h"

namespace pathseal::engine {

struct EngineOptions {
  std::filesystem::path keys_dir;
  bool keys_are_mounted = false;  // See KeyStore::Mount.
  crypto::Backend backend = crypto::BestBackend();
  size_t threads = 1;
  size_t table_memory_bytes = size_t{512} << 20;  // Zero means no tables.
  size_t hop_cache_bytes = 0;
  bool allow_weak_curves = false;
  keystore::Encryption encryption;
  SignerOptions signing;
};

struct EngineStats {
  SignerStats signing;
  WorkerStats workers;
  precompute::TableCacheStats tables;
  precompute::HopCacheStats hops;
  size_t stored_keys = 0;
  size_t damaged_key_files = 0;
  bool secrets_locked = false;
};

// Thread-safe; calls block. A call fails as a whole for what concerns all of its items, and
// otherwise reports errors by item. A unary RPC is a batch of one whose item's error is its status.
class Engine {
 public:
  // Runs P-256's self-test, loads the keys and starts the threads. Key files that did not load are
  // no error here: report keys().store().DamagedFiles().
  static absl::StatusOr<std::unique_ptr<Engine>> Create(const EngineOptions& options);

  absl::StatusOr<SignResult> Sign(const Call& call, const SignRequest& request);
  absl::StatusOr<VerifyResult> Verify(const Call& call, const VerifyRequest& request);
  absl::StatusOr<EcdhResult> Ecdh(const Call& call, const EcdhRequest& request);

  EngineStats stats() const;

  crypto::Backend backend() const { return backend_; }
  Keys& keys() { return keys_; }
  const Keys& keys() const { return keys_; }
  Workers& workers() { return workers_; }
  Signer& signer() { return signer_; }
  Verifier& verifier() { return verifier_; }
  precompute::HopCache& known_hops() { return known_hops_; }  // For validating paths alone.

 private:
  Engine(const EngineOptions& options, std::unique_ptr<SelfTests> self_tests,
         std::unique_ptr<keystore::KeyStore> store);

  const crypto::Backend backend_;
  const std::unique_ptr<SelfTests> self_tests_;
  Workers workers_;
  Verifier verifier_;
  precompute::HopCache known_hops_;
  Signer signer_;
  Keys keys_;
};

}  // namespace pathseal::engine
