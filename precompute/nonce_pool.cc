#include "precompute/nonce_pool.h"

#include <algorithm>
#include <array>
#include <bit>
#include <memory>
#include <mutex>
#include <optional>

#include "absl/log/check.h"
#include "absl/log/log.h"
#include "crypto/base/pages.h"
#include "crypto/curves/registry.h"
#include "crypto/scheme/random.h"
#include "precompute/background.h"

namespace pathseal::precompute {
namespace {

using crypto::Nonce;

constexpr int kRefillNiceness = 19;

// A lock-free set of block numbers. Whoever takes a number out owns that block.
class BlockSet {
 public:
  static_assert(NoncePool::kBlocks == 64);

  explicit BlockSet(bool all) : bits_(all ? ~uint64_t{0} : 0) {}

  void Put(size_t block) { bits_ |= uint64_t{1} << block; }

  std::optional<size_t> TakeAny() {
    for (uint64_t bits = bits_; bits != 0;) {
      if (bits_.compare_exchange_weak(bits, bits & (bits - 1))) return std::countr_zero(bits);
    }
    return std::nullopt;
  }

  size_t size() const { return std::popcount(bits_.load()); }

 private:
  std::atomic<uint64_t> bits_;
};

}  // namespace

// One curve's nonces. A block is empty, being filled by one thread, full, or open to requests.
class NoncePool::Stock {
 public:
  explicit Stock(size_t block_size)
      : block_size_(block_size),
        pages_(crypto::Pages::ForSecrets(kBlocks * block_size * sizeof(Nonce))),
        nonces_(static_cast<Nonce*>(pages_.data()), kBlocks * block_size) {
    std::ranges::uninitialized_default_construct(nonces_);
  }
  ~Stock() { std::ranges::destroy(nonces_); }

  // False if no block was empty. The epoch was read before, so it is never newer than the nonces.
  bool FillBlock(const crypto::Curve& curve, crypto::Backend backend, uint64_t epoch) {
    const std::optional<size_t> block = empty_.TakeAny();
    if (!block) return false;
    MakeRandomNonces(curve, backend, Block(*block));
    epochs_[*block] = epoch;
    full_.Put(*block);
    return true;
  }

  struct Taken {
    size_t count = 0;
    bool emptied_a_block = false;
  };

  // Moves as many as it has to the front of `out`, and wipes those of an earlier epoch.
  Taken Take(std::span<Nonce> out, uint64_t epoch) {
    Taken taken;
    const std::lock_guard lock(mutex_);
    while (taken.count < out.size()) {
      if (left_ == 0) {
        const std::optional<size_t> block = full_.TakeAny();
        if (!block) break;
        open_ = *block;
        left_ = block_size_;
      }
      const std::span<Nonce> rest = Block(open_).last(left_);
      if (epochs_[open_] < epoch) {
        for (Nonce& nonce : rest) nonce = Nonce();
        left_ = 0;
      } else {
        const size_t count = std::min(left_, out.size() - taken.count);
        std::ranges::move(rest.first(count), out.begin() + taken.count);
        taken.count += count;
        left_ -= count;
      }
      if (left_ == 0) {
        empty_.Put(open_);
        taken.emptied_a_block = true;
      }
    }
    return taken;
  }

  size_t depth() const {
    const std::lock_guard lock(mutex_);
    return full_.size() * block_size_ + left_;
  }

 private:
  std::span<Nonce> Block(size_t block) { return nonces_.subspan(block * block_size_, block_size_); }

  const size_t block_size_;
  const crypto::Pages pages_;
  const std::span<Nonce> nonces_;
  std::array<uint64_t, kBlocks> epochs_{};  // Each belongs to the owner of its block.
  BlockSet empty_{true};
  BlockSet full_{false};

  mutable std::mutex mutex_;  // Among requests only.
  size_t open_ = 0;
  size_t left_ = 0;  // In the open block.
};

struct NoncePool::CurveState {
  const crypto::Curve* curve = nullptr;
  std::once_flag started;
  std::unique_ptr<Stock> owner;
  std::atomic<Stock*> stock = nullptr;  // `owner`, for threads that did not start it.
  std::atomic<uint64_t> misses = 0;
};

NoncePool::NoncePool(crypto::Backend backend, size_t refill_threads, size_t block_size,
                     std::unique_ptr<SnapshotSigns> signs)
    : backend_(backend),
      block_size_(block_size),
      curves_(crypto::AllCurves().size()),
      signs_(std::move(signs)) {
  for (size_t i = 0; i < curves_.size(); ++i) curves_[i].curve = crypto::AllCurves()[i];
  for (size_t i = 0; i < refill_threads; ++i) threads_.emplace_back([this] { Refill(); });
}

NoncePool::~NoncePool() {
  stopping_ = true;
  WakeRefillers();
}

void NoncePool::Start(const crypto::Curve& curve) {
  CurveState& state = StateOf(curve);
  std::call_once(state.started, [&] {
    // First use builds the curve's tables under a lock, which a refill thread must not hold.
    std::vector<Nonce> discarded(16);
    MakeRandomNonces(curve, backend_, discarded);
    state.owner = std::make_unique<Stock>(block_size_);
    state.stock = state.owner.get();
    WakeRefillers();
  });
}

void NoncePool::Take(const crypto::Curve& curve, std::span<Nonce> out) {
  CurveState& state = StateOf(curve);
  CheckForSnapshot();
  if (Stock* stock = state.stock) {
    const Stock::Taken taken = stock->Take(out, epoch_);
    if (taken.emptied_a_block) WakeRefillers();
    out = out.subspan(taken.count);
  }
  if (out.empty()) return;
  state.misses += out.size();
  MakeRandomNonces(curve, backend_, out);
}

void NoncePool::CheckForSnapshot() {
  const std::lock_guard lock(signs_mutex_);
  if (!signs_->Seen()) return;
  crypto::Reseed();
  ++epoch_;
  LOG(WARNING) << "The clock was set, or the machine restored: dropping the pooled nonces";
}

std::vector<NoncePoolStats> NoncePool::stats() const {
  std::vector<NoncePoolStats> all;
  for (const CurveState& state : curves_) {
    const Stock* stock = state.stock;
    all.push_back({.curve = state.curve,
                   .depth = stock ? stock->depth() : 0,
                   .capacity = stock ? kBlocks * block_size_ : 0,
                   .misses = state.misses});
  }
  return all;
}

NoncePool::CurveState& NoncePool::StateOf(const crypto::Curve& curve) {
  const auto state = std::ranges::find(curves_, &curve, &CurveState::curve);
  CHECK(state != curves_.end()) << curve.name << " is not in the registry";
  return *state;
}

void NoncePool::WakeRefillers() {
  ++wakeups_;
  wakeups_.notify_all();
}

void NoncePool::Refill() {
  EnterBackground("nonce-refill", kRefillNiceness);
  while (true) {
    // Read first, so that a wake-up that comes during the round is not slept through.
    const int32_t seen = wakeups_;
    if (stopping_) return;
    bool filled = false;
    for (CurveState& state : curves_) {
      if (Stock* stock = state.stock) filled |= stock->FillBlock(*state.curve, backend_, epoch_);
    }
    if (!filled) wakeups_.wait(seen);
  }
}

}  // namespace pathseal::precompute
