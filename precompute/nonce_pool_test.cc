#include "precompute/nonce_pool.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <chrono>
#include <ctime>
#include <string>

#include "crypto/curves/registry.h"
#include "crypto/scheme/sign.h"

namespace pathseal::precompute {
namespace {

using crypto::BestBackend;
using crypto::P256;
using std::chrono::milliseconds;

// Small, since refilling gets little CPU on a busy machine.
constexpr size_t kBlockSize = 8;
constexpr size_t kCapacity = NoncePool::kBlocks * kBlockSize;

NoncePoolStats StatsOf(const NoncePool& pool) {
  const std::vector<NoncePoolStats> all = pool.stats();
  return *std::ranges::find(all, &P256(), &NoncePoolStats::curve);
}

void WaitUntilFull(const NoncePool& pool) {
  while (StatsOf(pool).depth < kCapacity) std::this_thread::sleep_for(milliseconds(5));
}

// Asks for `count` nonces, and appends the r of each that it gets. Signing aborts on a spent one.
size_t Spend(NoncePool& pool, size_t count, std::vector<std::string>& seen, uint64_t epoch = 0) {
  static const crypto::PrivateKey key = crypto::PrivateKey::Generate(P256(), BestBackend());
  std::vector<crypto::Nonce> nonces(count);
  nonces.resize(pool.Take(P256(), epoch, nonces));
  std::vector<crypto::EncodedSignature> signatures(nonces.size());
  SignBatch(key, BestBackend(), {.encoding = crypto::SignatureEncoding::kP1363},
            std::vector(nonces.size(), AsBytes("digest")), nonces, signatures);
  for (const auto& signature : signatures) seen.emplace_back(AsString(signature.view().first(32)));
  return nonces.size();
}

TEST(NoncePoolTest, NoNonceRepeatsAcrossThreadsAnEmptiedPoolAndARestart) {
  std::vector<std::vector<std::string>> seen(16);
  for (int start = 0; start < 2; ++start) {
    NoncePool pool(BestBackend(), 2, kBlockSize);
    pool.Start(P256());
    WaitUntilFull(pool);
    std::vector<std::jthread> threads(seen.size());
    for (size_t i = 0; i < seen.size(); ++i) {
      threads[i] = std::jthread([&, i] {
        for (const size_t count : {1, 3, 7, 8, 9, 1, 30, 2}) Spend(pool, count + i, seen[i]);
      });
    }
    threads.clear();
    Spend(pool, 3 * kCapacity, seen[0]);
    EXPECT_GT(StatsOf(pool).misses, 0u);
  }
  std::vector<std::string> all;
  for (const auto& some : seen) all.insert(all.end(), some.begin(), some.end());
  EXPECT_GE(all.size(), 2 * kCapacity);
  std::ranges::sort(all);
  EXPECT_EQ(std::ranges::adjacent_find(all), all.end());
}

TEST(NoncePoolTest, GivesNothingBeforeItStarts) {
  NoncePool pool(BestBackend(), 1, kBlockSize);
  std::vector<std::string> seen;
  EXPECT_EQ(Spend(pool, 5, seen), 0u);
  EXPECT_EQ(StatsOf(pool).capacity, 0u);
}

TEST(NoncePoolTest, ANewEpochGetsNoNonceFromBefore) {
  NoncePool pool(BestBackend(), 1, kBlockSize);
  pool.Start(P256());
  std::vector<std::string> seen;
  for (const uint64_t epoch : {1, 2}) {
    WaitUntilFull(pool);
    EXPECT_EQ(Spend(pool, 1, seen, epoch - 1), 1u);  // This opens a block, which must go too.
    EXPECT_EQ(Spend(pool, 1, seen, epoch), 0u);
  }
  WaitUntilFull(pool);
  EXPECT_EQ(Spend(pool, kCapacity, seen, 2), kCapacity);
}

TEST(NoncePoolTest, CanBeGivenUpWhileItIsUsed) {
  NoncePool pool(BestBackend(), 2, kBlockSize);
  pool.Start(P256());
  WaitUntilFull(pool);
  const std::jthread user([&] {
    for (std::vector<std::string> seen; !StatsOf(pool).refused;) Spend(pool, 3, seen);
  });
  while (StatsOf(pool).depth == kCapacity) std::this_thread::yield();
  EXPECT_TRUE(pool.GiveUpOne());
  EXPECT_FALSE(pool.GiveUpOne());
  pool.Start(P256());
  std::vector<std::string> seen;
  EXPECT_EQ(Spend(pool, 1, seen) + StatsOf(pool).capacity, 0u);
}

TEST(NoncePoolTest, RefillsAndThenSleeps) {
  NoncePool pool(BestBackend(), 2, kBlockSize);
  pool.Start(P256());
  WaitUntilFull(pool);
  std::vector<std::string> seen;
  Spend(pool, 3, seen);
  EXPECT_EQ(StatsOf(pool).depth, kCapacity - 3);
  Spend(pool, kCapacity - 3, seen);
  EXPECT_EQ(StatsOf(pool).misses, 0u);
  WaitUntilFull(pool);

  const std::clock_t before = std::clock();
  std::this_thread::sleep_for(milliseconds(300));
  EXPECT_LT(std::clock() - before, CLOCKS_PER_SEC / 200);
}

}  // namespace
}  // namespace pathseal::precompute
