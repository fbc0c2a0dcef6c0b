#include "precompute/nonce_pool.h"

#include <algorithm>
#include <array>
#include <bit>
#include <chrono>
#include <memory>
#include <mutex>
#include <optional>

#include "absl/log/check.h"
#include "absl/log/log.h"
#include "crypto/base/pages.h"
#include "crypto/curves/registry.h"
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

  bool Lock() const { return pages_.Lock(); }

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

// A stock has its users counted, so that it can be given up while they never wait.
struct NoncePool::CurveState {
  // Calls `use`, unless there is no stock.
  template <class Use>
  void WithStock(const Use& use) const {
    if (stock == nullptr) return;
    ++users;
    if (Stock* present = stock) use(*present);
    --users;
  }

  const crypto::Curve* curve = nullptr;
  std::once_flag started;
  std::unique_ptr<Stock> owner;
  std::atomic<Stock*> stock = nullptr;  // `owner`. Whoever swaps it for null may destroy that.
  mutable std::atomic<size_t> users = 0;
  std::atomic<bool> refused = false;
  std::atomic<uint64_t> misses = 0;
};

NoncePool::NoncePool(crypto::Backend backend, size_t refill_threads, size_t block_size)
    : backend_(backend), block_size_(block_size), curves_(crypto::AllCurves().size()) {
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
    auto stock = std::make_unique<Stock>(block_size_);
    if (!stock->Lock()) return Refuse(state);
    // First use builds the curve's tables under a lock, which a refill thread must not hold.
    std::vector<Nonce> discarded(16);
    MakeRandomNonces(curve, backend_, discarded);
    state.owner = std::move(stock);
    state.stock = state.owner.get();
    WakeRefillers();
  });
}

bool NoncePool::GiveUpOne() {
  for (size_t i = curves_.size(); i-- > 0;) {
    CurveState& state = curves_[i];
    if (state.stock.exchange(nullptr) == nullptr) continue;
    // A refill thread may have a block to finish, at its low priority.
    while (state.users != 0) std::this_thread::sleep_for(std::chrono::milliseconds(1));
    state.owner.reset();
    Refuse(state);
    return true;
  }
  return false;
}

void NoncePool::Refuse(CurveState& state) {
  state.refused = true;
  LOG(WARNING) << "Nonces on " << state.curve->name
               << " are hedged: RLIMIT_MEMLOCK has no room for its pool, which takes 5 MiB";
}

size_t NoncePool::Take(const crypto::Curve& curve, uint64_t epoch, std::span<Nonce> out) {
  for (uint64_t known = epoch_; known < epoch;) {
    if (!epoch_.compare_exchange_weak(known, epoch)) continue;
    LOG(WARNING) << "The server was restored, or the clock set: dropping the pooled nonces";
    break;
  }
  CurveState& state = StateOf(curve);
  Stock::Taken taken;
  state.WithStock([&](Stock& stock) {
    taken = stock.Take(out, epoch);
    state.misses += out.size() - taken.count;
  });
  if (taken.emptied_a_block) WakeRefillers();
  return taken.count;
}

std::vector<NoncePoolStats> NoncePool::stats() const {
  std::vector<NoncePoolStats> all;
  for (const CurveState& state : curves_) {
    NoncePoolStats one{.curve = state.curve, .refused = state.refused, .misses = state.misses};
    state.WithStock([&](const Stock& stock) {
      one.depth = stock.depth();
      one.capacity = kBlocks * block_size_;
    });
    all.push_back(one);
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
      state.WithStock(
          [&](Stock& stock) { filled |= stock.FillBlock(*state.curve, backend_, epoch_); });
    }
    if (!filled) wakeups_.wait(seen);
  }
}

}  // namespace pathseal::precompute
