#include "precompute/hop_cache.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <set>
#include <thread>

#include "crypto/curves/registry.h"

namespace pathseal::precompute {
namespace {

constexpr size_t kHopBudget = 1 << 20;

std::vector<HopId> RandomHops(size_t count, uint32_t seed) {
  std::mt19937 random(seed);
  std::vector<HopId> hops(count);
  for (HopId& hop : hops) std::ranges::generate(hop, std::ref(random));
  return hops;
}

size_t CountKnown(HopCache& cache, std::span<const HopId> hops) {
  return std::ranges::count(cache.Look(hops), HopCache::kKnown);
}

TEST(HopCacheTest, AnIdDependsOnEveryPartAndOnTheSecret) {
  const crypto::Curve& curve = crypto::P256();
  const crypto::PublicKey key =
      crypto::PrivateKey::Generate(curve, crypto::BestBackend()).public_key();
  std::string compressed = key.ToSec1().substr(0, 33);
  compressed[0] = static_cast<char>(3 - key.point().y[0] % 2);
  const crypto::PackedKey own(key),
      opposite(crypto::PublicKey::FromSec1(curve, AsBytes(compressed)).value()),
      other(crypto::PrivateKey::Generate(curve, crypto::BestBackend()).public_key());
  const std::string digest(32, 'd'), signature(72, 's');
  const HopCache cache(kHopBudget);
  const auto id = [&](const crypto::PackedKey& of, const std::string& d, const std::string& s) {
    return cache.Identify(of, AsBytes(d), AsBytes(s));
  };

  std::set<HopId> seen = {id(own, digest, signature)};
  EXPECT_TRUE(seen.contains(id(own, digest, signature)));
  for (const HopId& each :
       {id(opposite, digest, signature), id(other, digest, signature),
        id(own, digest.substr(1) + "e", signature), id(own, digest, signature.substr(1) + "t"),
        id(own, digest, signature + '\0'), id(own, digest, ""),
        HopCache(kHopBudget).Identify(own, AsBytes(digest), AsBytes(signature))}) {
    EXPECT_TRUE(seen.insert(each).second);
  }
}

TEST(HopCacheTest, LookingRemembersNothingAndFindsRepeats) {
  HopCache cache(kHopBudget);
  const std::vector<HopId> hops = RandomHops(3, 1);
  HopId nearly = hops[0];
  nearly[3] ^= 1;
  const std::vector<HopId> batch = {hops[0], hops[1], hops[0], nearly, hops[2], hops[1]};
  EXPECT_EQ(cache.Look(batch), (std::vector<uint32_t>{0, 1, 0, 3, 4, 1}));
  EXPECT_EQ(cache.stats().hops, 0U);
  cache.Remember({hops.data(), 1});
  constexpr uint32_t kKnown = HopCache::kKnown;
  EXPECT_EQ(cache.Look(batch), (std::vector<uint32_t>{kKnown, 1, kKnown, 3, 4, 1}));
  EXPECT_EQ(cache.stats().misses, 4U + 3);
  EXPECT_EQ(cache.stats().hits, 2U + 3);
}

TEST(HopCacheTest, AClaimedHopIsLeftToItsBatchUntilThatIsDone) {
  HopCache cache(kHopBudget);
  const std::vector<HopId> hops = RandomHops(3, 1);
  const std::span<const HopId> first(hops.data(), 2);
  constexpr uint32_t kInWork = HopCache::kInWork;
  EXPECT_EQ(cache.Look(first, /*claim=*/true), (std::vector<uint32_t>{0, 1}));
  EXPECT_EQ(cache.Look(hops), (std::vector<uint32_t>{0, 1, 2}));
  EXPECT_EQ(cache.Look(hops, /*claim=*/true), (std::vector<uint32_t>{kInWork, kInWork, 2}));
  cache.Await(first);  // It gives up.
  cache.Remember(first.first(1));
  cache.Release(first);
  // The hop that failed is not known, and nobody is at work on it.
  EXPECT_EQ(cache.Look(first, /*claim=*/true), (std::vector<uint32_t>{HopCache::kKnown, 1}));
}

TEST(HopCacheTest, HopsInUseOutlastAFloodWithinTheBudget) {
  HopCache cache(kHopBudget);
  const std::vector<HopId> used = RandomHops(2000, 0), idle = RandomHops(2000, 1);
  cache.Remember(used);
  cache.Remember(idle);
  for (uint32_t batch = 2; batch < 50; ++batch) {
    ASSERT_EQ(CountKnown(cache, used), used.size());
    cache.Remember(RandomHops(4000, batch));
    ASSERT_LE(cache.stats().bytes, kHopBudget * 4 / 5);
  }
  EXPECT_EQ(CountKnown(cache, idle), 0U);
  EXPECT_GE(cache.stats().hops, kHopBudget / 50);
  EXPECT_EQ(cache.stats().hops + cache.stats().evictions, 4000U * 49);
}

TEST(HopCacheTest, ThreadsShareIt) {
  HopCache cache(kHopBudget);
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (uint32_t seed = 0; seed < 4; ++seed) {
    threads.emplace_back([&, seed] {
      const std::vector<HopId> hops = RandomHops(3000, seed);
      EXPECT_EQ(CountKnown(cache, hops), 0U);
      cache.Remember(hops);
      EXPECT_EQ(CountKnown(cache, hops), hops.size());
    });
  }
}

}  // namespace
}  // namespace pathseal::precompute
