// Nonces made ahead of time, so that signing is left with two multiplications.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <thread>
#include <vector>

#include "crypto/base/backend.h"
#include "crypto/curves/curve.h"
#include "crypto/scheme/nonce.h"
#include "precompute/snapshot_signs.h"
#include "precompute/stats.h"

namespace pathseal::precompute {

// Thread-safe. Refill threads run at the lowest priority and may starve, so they take none of the
// pool's locks: whole blocks change hands through atomics. They sleep while every pool is full.
class NoncePool {
 public:
  static constexpr size_t kBlocks = 64;  // For each curve.
  static constexpr size_t kDefaultBlockSize = 512;

  NoncePool(crypto::Backend backend, size_t refill_threads, size_t block_size = kDefaultBlockSize,
            std::unique_ptr<SnapshotSigns> signs = std::make_unique<SnapshotSigns>());
  ~NoncePool();

  // Gives the curve a pool, unless it has one.
  void Start(const crypto::Curve& curve);

  // Fills `out` with nonces that nobody else gets. Never waits: it computes what the pool lacks.
  void Take(const crypto::Curve& curve, std::span<crypto::Nonce> out);

  // On a sign of a restored snapshot, reseeds the generator and disowns every nonce made before.
  // Take calls it, and so must whoever draws a key.
  void CheckForSnapshot();
  uint64_t snapshots() const { return epoch_; }

  // One entry for each curve of this build.
  std::vector<NoncePoolStats> stats() const;

 private:
  class Stock;
  struct CurveState;

  CurveState& StateOf(const crypto::Curve& curve);
  void WakeRefillers();
  void Refill();

  const crypto::Backend backend_;
  const size_t block_size_;
  std::vector<CurveState> curves_;
  std::mutex signs_mutex_;  // Among requests only.
  const std::unique_ptr<SnapshotSigns> signs_;
  std::atomic<uint64_t> epoch_ = 0;   // Rises after the generator is reseeded.
  std::atomic<int32_t> wakeups_ = 0;  // As wide as a futex, so that waiting on it needs no lock.
  std::atomic<bool> stopping_ = false;
  std::vector<std::jthread> threads_;
};

}  // namespace pathseal::precompute
