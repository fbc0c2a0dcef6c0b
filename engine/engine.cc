// Sign, Verify and Ecdh have a file each.
#include "engine/engine.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "crypto/curves/registry.h"
#include "keystore/locked_allocator.h"

namespace pathseal::engine {

absl::StatusOr<std::unique_ptr<Engine>> Engine::Create(const EngineOptions& options) {
  if (options.threads == 0) return absl::InvalidArgumentError("at least one thread is needed");
  if (!CpuSupports(options.backend)) {
    return absl::FailedPreconditionError(absl::StrCat("the back end ", BackendName(options.backend),
                                                      " needs ", BackendNeeds(options.backend),
                                                      ", which this CPU lacks"));
  }
  auto self_tests = std::make_unique<SelfTests>(options.backend);
  RETURN_IF_ERROR(self_tests->Check(crypto::P256()));
  ASSIGN_OR_RETURN(
      std::unique_ptr<keystore::KeyStore> store,
      options.keys_are_mounted
          ? keystore::KeyStore::Mount(options.keys_dir, options.backend,
                                      options.encryption.key_file)
          : keystore::KeyStore::Open(options.keys_dir, options.backend, options.encryption));
  return std::unique_ptr<Engine>(new Engine(options, std::move(self_tests), std::move(store)));
}

Engine::Engine(const EngineOptions& options, std::unique_ptr<SelfTests> self_tests,
               std::unique_ptr<keystore::KeyStore> store)
    : backend_(options.backend),
      self_tests_(std::move(self_tests)),
      workers_(options.threads),
      verifier_(backend_, options.table_memory_bytes, workers_),
      known_hops_(options.hop_cache_bytes),
      signer_(backend_, options.signing, workers_, verifier_),
      keys_(std::move(store), backend_, options.allow_weak_curves, *self_tests_, signer_) {}

EngineStats Engine::stats() const {
  return {.signing = signer_.stats(),
          .workers = workers_.stats(),
          .tables = verifier_.stats(),
          .hops = known_hops_.stats(),
          .stored_keys = keys_.store().size(),
          .damaged_key_files = keys_.store().DamagedFiles().size(),
          .secrets_locked = keystore::LockSecrets()};
}

}  // namespace pathseal::engine
