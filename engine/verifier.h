// Verification of digests, with the keys' tables and the workers looked after.
#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "absl/status/status.h"
#include "crypto/base/backend.h"
#include "crypto/scheme/verify.h"
#include "engine/call.h"
#include "engine/workers.h"
#include "precompute/stats.h"

namespace pathseal::precompute {
class TableCache;
}

namespace pathseal::engine {

// Thread-safe.
class Verifier {
 public:
  Verifier(crypto::Backend backend, size_t table_memory_bytes, Workers& workers);
  ~Verifier();

  // Writes one verdict per item, and ignores the items' `table`. Fails only if `call` ends.
  // Pass a whole batch, with one pointer for each key: its uses decide which tables to build,
  // and it is regrouped to fill the lanes before the workers get it.
  absl::Status Verify(const Call& call, std::span<const crypto::VerifyItem> items,
                      std::span<crypto::Verdict> out);

  precompute::TableCacheStats stats() const;

 private:
  const crypto::Backend backend_;
  Workers& workers_;
  const std::unique_ptr<precompute::TableCache> tables_;
};

}  // namespace pathseal::engine
