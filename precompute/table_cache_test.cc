#include "precompute/table_cache.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <thread>

#include "crypto/curves/registry.h"

namespace pathseal::precompute {
namespace {

using crypto::BestBackend;
using crypto::P256;
using crypto::PublicKey;
using crypto::TableLayout;

constexpr size_t kSlab = Slabs::kSlabBytes;
constexpr size_t kWidest = kTierLayouts.size() - 1;

const Tiers& P256Tiers() {
  static const Tiers tiers(P256());
  return tiers;
}

// The fewest uses that earn `tier` at once.
uint32_t UsesFor(size_t tier) {
  uint32_t uses = 1;
  while (P256Tiers().Choose(0, uses, 1e9, kSlab) < tier) ++uses;
  return uses;
}

size_t PerSlab(size_t tier) { return Slabs::SlotsPerSlab(P256Tiers().bytes(tier)); }

std::vector<PublicKey> NewKeys(size_t count) {
  std::vector<PublicKey> keys;
  for (const auto& key : crypto::PrivateKey::GenerateBatch(P256(), BestBackend(), count)) {
    keys.push_back(key.public_key());
  }
  return keys;
}

void RunHere(size_t count, absl::FunctionRef<void(size_t)> task) {
  for (size_t i = 0; i < count; ++i) task(i);
}

std::vector<KeyUse> Uses(std::span<const PublicKey> keys, uint32_t count) {
  std::vector<KeyUse> uses;
  for (const PublicKey& key : keys) uses.push_back({&key, count});
  return uses;
}

// Runs one batch, and returns how many of its keys had a table.
size_t Use(TableCache& cache, std::span<const PublicKey> keys, uint32_t count) {
  std::vector<KeyUse> uses = Uses(keys, count);
  const TableCache::Lease lease = cache.Acquire(uses, RunHere);
  return std::ranges::count_if(uses,
                               [](const KeyUse& use) { return use.table.layout.window != 0; });
}

TableLayout LayoutAfter(TableCache& cache, const PublicKey& key, uint32_t count) {
  KeyUse use{&key, count};
  const TableCache::Lease lease = cache.Acquire({&use, 1}, RunHere);
  return use.table.layout;
}

bool IsIntact(const KeyUse& use) {
  const std::vector<uint64_t> expected =
      BuildKeyTableVartime(BestBackend(), use.table.layout, *use.key);
  return std::equal(expected.begin(), expected.end(), use.table.words);
}

TEST(TableCacheTest, AKeyEarnsItsTablesByUse) {
  TableCache cache(BestBackend(), 8 * kSlab);
  const PublicKey key = NewKeys(1)[0];
  ASSERT_GT(UsesFor(1), 1u);
  for (uint32_t use = 1; use < UsesFor(1); ++use)
    EXPECT_EQ(LayoutAfter(cache, key, 1), TableLayout());
  EXPECT_EQ(cache.stats().bytes, 0u);
  EXPECT_EQ(LayoutAfter(cache, PublicKey(key), 1), kTierLayouts[1]);
  EXPECT_EQ(LayoutAfter(cache, key, UsesFor(kWidest)), kTierLayouts[kWidest]);
  const TableCacheStats stats = cache.stats();
  EXPECT_EQ(stats.misses, UsesFor(1) - 1);
  EXPECT_EQ(stats.hits, 1 + UsesFor(kWidest));
  EXPECT_EQ(stats.builds, 2u);
  EXPECT_EQ(stats.tables, 1u);
}

TEST(TableCacheTest, LoneCallsNeverBuildTheWidestTables) {
  TableCache cache(BestBackend(), 8 * kSlab);
  const PublicKey key = NewKeys(1)[0];
  for (uint32_t use = 4 * UsesFor(kWidest); use > 0; --use) LayoutAfter(cache, key, 1);
  EXPECT_EQ(LayoutAfter(cache, key, 1), kTierLayouts[kWidest - 2]);
  EXPECT_EQ(LayoutAfter(cache, key, 256), kTierLayouts[kWidest]);
}

TEST(TableCacheTest, NoMemoryMeansNoTables) {
  for (const size_t budget : {size_t{0}, kSlab - 1}) {
    TableCache cache(BestBackend(), budget);
    EXPECT_EQ(Use(cache, NewKeys(2), 10'000), 0u);
    EXPECT_EQ(cache.stats().bytes, 0u);
    EXPECT_EQ(cache.stats().misses, 20'000u);
  }
}

TEST(TableCacheTest, BuildsOneTableForCopiesOfAKey) {
  TableCache cache(BestBackend(), 8 * kSlab);
  const std::vector copies(4 * UsesFor(1), NewKeys(1)[0]);
  Use(cache, copies, 1);
  EXPECT_EQ(cache.stats().builds, 1u);
  EXPECT_EQ(Use(cache, copies, 1), copies.size());
}

TEST(TableCacheTest, NeitherHangsOnNorRepeatsABuildUnderWay) {
  TableCache cache(BestBackend(), 8 * kSlab);
  const PublicKey key = NewKeys(1)[0];
  TableLayout before;
  for (const size_t tier : {size_t{1}, kWidest}) {
    KeyUse use{&key, UsesFor(tier)};
    const auto lease = cache.Acquire({&use, 1}, [&](size_t count, auto task) {
      EXPECT_EQ(LayoutAfter(cache, key, UsesFor(tier)), before);
      RunHere(count, task);
    });
    EXPECT_TRUE(IsIntact(use));
    before = use.table.layout;
  }
  EXPECT_EQ(cache.stats().builds, 2u);
}

TEST(TableCacheTest, AScanPushesNoHotKeyOut) {
  TableCache cache(BestBackend(), kSlab);
  const std::vector<PublicKey> hot = NewKeys(PerSlab(1));
  for (int batch = 0; batch < 4; ++batch) Use(cache, hot, UsesFor(1));
  for (const uint32_t count : {1u, UsesFor(1)}) EXPECT_EQ(Use(cache, NewKeys(1000), count), 0u);
  EXPECT_EQ(Use(cache, hot, 1), hot.size());
  EXPECT_EQ(cache.stats().evictions, 0u);
  EXPECT_EQ(cache.stats().bytes, kSlab);
}

TEST(TableCacheTest, MemoryFollowsDemandBetweenTiers) {
  TableCache cache(BestBackend(), kSlab, /*half_life=*/UsesFor(1) * PerSlab(1));
  const PublicKey busy = NewKeys(1)[0];
  ASSERT_EQ(LayoutAfter(cache, busy, 10 * UsesFor(kWidest)), kTierLayouts[kWidest]);
  const std::vector<PublicKey> many = NewKeys(PerSlab(1));
  EXPECT_EQ(Use(cache, many, UsesFor(1)), 0u);
  for (int batch = 0; batch < 20; ++batch) Use(cache, many, UsesFor(1));
  EXPECT_EQ(Use(cache, many, 1), many.size());
  EXPECT_EQ(LayoutAfter(cache, NewKeys(1)[0], 60'000), kTierLayouts[kWidest]);
  EXPECT_EQ(cache.stats().evictions, 1 + many.size());
  EXPECT_EQ(cache.stats().bytes, kSlab);
}

TEST(TableCacheTest, ATableInUseIsNotEvicted) {
  TableCache cache(BestBackend(), kSlab);
  const std::vector<PublicKey> cold = NewKeys(PerSlab(1));
  const std::vector<PublicKey> hot = NewKeys(1);
  std::vector<KeyUse> uses = Uses(cold, UsesFor(1));
  Use(cache, cold, UsesFor(1));
  {
    const TableCache::Lease lease = cache.Acquire(uses, RunHere);
    EXPECT_EQ(Use(cache, hot, 60'000), 0u);
    EXPECT_TRUE(std::ranges::all_of(uses, IsIntact));
  }
  EXPECT_EQ(Use(cache, hot, 1), 1u);
}

TEST(TableCacheTest, ThreadsGetTheRightTablesWithinTheBudget) {
  TableCache cache(BestBackend(), 2 * kSlab, /*half_life=*/100 * UsesFor(2));
  const std::vector<PublicKey> keys = NewKeys(400);
  std::vector<std::jthread> threads(4);
  for (size_t seed = 0; seed < threads.size(); ++seed) {
    threads[seed] = std::jthread([&, seed] {
      std::mt19937 random(seed);
      for (size_t batch = 0; batch < 40; ++batch) {
        std::vector<KeyUse> uses = Uses(std::span(keys).subspan(9 * batch + random() % 30, 8),
                                        1 + random() % (4 * UsesFor(2)));
        if (batch % 10 == 0) uses[1].count = UsesFor(3);
        const TableCache::Lease lease = cache.Acquire(uses, RunHere);
        EXPECT_TRUE(uses[0].table.layout.window == 0 || IsIntact(uses[0]));
        EXPECT_LE(cache.stats().bytes, 2 * kSlab);
      }
    });
  }
  threads.clear();
  EXPECT_GT(cache.stats().evictions, 0u);
}

TEST(UseCountsTest, OneOffKeysNeitherRiseNorDisplaceOthers) {
  UseCounts counts(16);
  std::mt19937_64 random(1);
  const uint64_t hot = random();
  counts.Add(hot, 100);
  int overcounted = 0;
  for (int i = 0; i < 100'000; ++i) overcounted += counts.Add(random(), 1) > 1;
  EXPECT_LT(overcounted, 100);
  counts.Halve();
  EXPECT_NEAR(counts.Add(hot, 0), 50, 1);
  EXPECT_EQ(counts.Add(hot, UINT32_MAX), UINT16_MAX);
}

}  // namespace
}  // namespace pathseal::precompute
