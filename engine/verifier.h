// Verification of digests, with the keys' tables looked after.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "absl/status/status.h"
#include "crypto/base/backend.h"
#include "crypto/scheme/verify.h"
#include "engine/call.h"
#include "engine/runner.h"
#include "precompute/stats.h"

namespace pathseal::precompute {
class TableCache;
}

namespace pathseal::engine {

// Thread-safe.
class Verifier {
 public:
  Verifier(crypto::Backend backend, size_t table_memory_bytes, Runner& runner);
  ~Verifier();

  // Writes one verdict per item, and ignores the items' `table`. Fails only if `call` ends.
  // Pass a whole batch, with one pointer for each key: its uses decide which tables to build,
  // and it is regrouped to fill the lanes before it is cut into slices.
  absl::Status Verify(const Call& call, std::span<const crypto::VerifyItem> items,
                      std::span<crypto::Verdict> out);

  Runner& runner() const { return runner_; }
  precompute::TableCacheStats stats() const;

  // How many verifications were offered to a second core.
  uint64_t shared() const { return shared_; }

 private:
  bool IsWorthSharing(const crypto::Curve& curve) const;

  const crypto::Backend backend_;
  Runner& runner_;
  const std::unique_ptr<precompute::TableCache> tables_;
  std::atomic<size_t> calls_ = 0;  // Under way.
  std::atomic<uint64_t> shared_ = 0;
};

}  // namespace pathseal::engine
