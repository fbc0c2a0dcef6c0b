#include "precompute/nonce_pool.h"

#include <gtest/gtest.h>
#include <openssl/core_names.h>
#include <openssl/evp.h>
#include <openssl/rand.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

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

// Spends `count` nonces, and appends the r of each. Signing aborts on one that was spent before.
void Spend(NoncePool& pool, size_t count, std::vector<std::string>& seen) {
  static const crypto::PrivateKey key = crypto::PrivateKey::Generate(P256(), BestBackend());
  std::vector<crypto::Nonce> nonces(count);
  std::vector<crypto::EncodedSignature> signatures(count);
  pool.Take(P256(), nonces);
  SignBatch(key, BestBackend(), {.encoding = crypto::SignatureEncoding::kP1363},
            std::vector(count, AsBytes("digest")), nonces, signatures);
  for (const auto& signature : signatures) seen.emplace_back(AsString(signature.view().first(32)));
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
  std::ranges::sort(all);
  EXPECT_EQ(std::ranges::adjacent_find(all), all.end());
}

TEST(NoncePoolTest, ComputesInlineBeforeItStarts) {
  NoncePool pool(BestBackend(), 1, kBlockSize);
  std::vector<std::string> seen;
  Spend(pool, 5, seen);
  EXPECT_EQ(StatsOf(pool).misses, 5u);
  EXPECT_EQ(StatsOf(pool).capacity, 0u);
}

unsigned ReseedsOfThisThread() {
  unsigned count = 0;
  OSSL_PARAM wanted[] = {OSSL_PARAM_construct_uint(OSSL_DRBG_PARAM_RESEED_COUNTER, &count),
                         OSSL_PARAM_END};
  EXPECT_EQ(EVP_RAND_CTX_get_params(RAND_get0_private(nullptr), wanted), 1);
  return count;
}

TEST(NoncePoolTest, ASignOfASnapshotDropsThePoolAndReseeds) {
  int kernel[2];
  ASSERT_EQ(socketpair(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK, 0, kernel), 0);
  const int clock = eventfd(0, EFD_NONBLOCK);
  const auto announce = [&](std::string_view event) {
    ASSERT_GT(write(kernel[1], event.data(), event.size()), 0);
  };
  NoncePool pool(BestBackend(), 1, kBlockSize, std::make_unique<SnapshotSigns>(kernel[0], clock));
  pool.Start(P256());
  std::vector<std::string> seen;
  for (const uint64_t round : {1, 2}) {
    WaitUntilFull(pool);
    announce("add@/devices/virtual/block/loop0");
    Spend(pool, 1, seen);  // This opens a block, which must go too.
    EXPECT_EQ(pool.snapshots(), round - 1);
    EXPECT_EQ(StatsOf(pool).misses, round - 1);

    const unsigned reseeds = ReseedsOfThisThread();
    if (round == 1) announce(std::string("change@/devices/VMGENCTR:00") + '\0' + "NEW_VMGENID=1");
    if (round == 2) eventfd_write(clock, 1);
    Spend(pool, 1, seen);
    EXPECT_EQ(pool.snapshots(), round);
    EXPECT_EQ(StatsOf(pool).misses, round);
    EXPECT_GT(ReseedsOfThisThread(), reseeds);
  }
  close(kernel[1]);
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
