// Nonces made ahead of time, so that signing is left with two multiplications.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>
#include <thread>
#include <vector>

#include "crypto/base/backend.h"
#include "crypto/curves/curve.h"
#include "crypto/scheme/nonce.h"
#include "precompute/stats.h"

namespace pathseal::precompute {

// Thread-safe. Refill threads run at the lowest priority and may starve, so they take none of the
// pool's locks: whole blocks change hands through atomics. They sleep while every pool is full.
class NoncePool {
 public:
  static constexpr size_t kBlocks = 64;  // For each curve.
  static constexpr size_t kDefaultBlockSize = 512;

  NoncePool(crypto::Backend backend, size_t refill_threads, size_t block_size = kDefaultBlockSize);
  ~NoncePool();

  // Gives the curve a pool, unless it has had its try. One that cannot be locked in RAM is refused.
  void Start(const crypto::Curve& curve);

  // Ends the pool of the last curve that has one, to make room in locked memory. False if none has.
  bool GiveUpOne();

  // Moves nonces that nobody else gets to the front of `out`, and returns how many. Never waits.
  // `epoch` is what RestoreWatch::Look has just said: nonces from before are wiped instead.
  size_t Take(const crypto::Curve& curve, uint64_t epoch, std::span<crypto::Nonce> out);

  // One entry for each curve of this build.
  std::vector<NoncePoolStats> stats() const;

 private:
  class Stock;
  struct CurveState;

  CurveState& StateOf(const crypto::Curve& curve);
  static void Refuse(CurveState& state);
  void WakeRefillers();
  void Refill();

  const crypto::Backend backend_;
  const size_t block_size_;
  std::vector<CurveState> curves_;
  std::atomic<uint64_t> epoch_ = 0;   // The highest that Take has been told.
  std::atomic<int32_t> wakeups_ = 0;  // As wide as a futex, so that waiting on it needs no lock.
  std::atomic<bool> stopping_ = false;
  std::vector<std::jthread> threads_;
};

}  // namespace pathseal::precompute
