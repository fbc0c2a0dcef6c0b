// No caller can make the series, or the sample of routes, grow without bound.
#include <gtest/gtest.h>

#include <random>
#include <set>

#include "absl/strings/str_cat.h"
#include "server/metrics/failed_routes.h"
#include "server/metrics/failing_ases.h"
#include "server/metrics/usage.h"

namespace pathseal::server {
namespace {

using std::chrono::hours, std::chrono::minutes;

const auto kEpoch = std::chrono::steady_clock::now();

TEST(UsageTest, NamesPastTheLimitsCountAsOtherAndIdleOnesMakeRoom) {
  Usage usage;
  std::mt19937 random(1);
  constexpr uint64_t kBatches = 20'000;
  const auto count = [&](const std::string& caller, const std::string& key, hours later = {}) {
    usage.Count(caller, random() % 2, std::array{KeyTally{key, {1, 2, 3}}}, kEpoch + later);
  };
  for (uint64_t i = 1; i < kBatches; ++i)
    count(absl::StrCat("c", random() % 300), absl::StrCat("k", random() % 5000));
  count("tcp", "");

  std::set<std::string> callers, keys;
  uint64_t rows = 0, errors = 0;
  const auto look = [&](hours later) {
    callers = keys = {};
    rows = errors = 0;
    const auto visit = [&](std::string_view caller, size_t, const KeyTally& tally) {
      callers.emplace(caller);
      keys.emplace(tally.key);
      ++rows;
      errors += tally.results[2];
    };
    usage.ForEachRow(visit, kEpoch + later);
  };
  look(hours(23));
  EXPECT_EQ(errors, 3 * kBatches);
  EXPECT_EQ(callers.size(), Usage::kMostCallers + 2);
  EXPECT_EQ(keys.size(), Usage::kMostKeys + 2);
  EXPECT_TRUE(callers.contains("tcp") && callers.contains("other") && keys.contains("other"));
  EXPECT_LE(rows, Usage::kMostRows + 2 * callers.size());

  look(hours(24));
  count("late", "new", hours(24));
  look(hours(24));
  EXPECT_EQ(callers, std::set<std::string>{"late"});
  EXPECT_EQ(keys, std::set<std::string>{"new"});
}

TEST(FailingAsesTest, TheWorstIsShownAmidAFloodOfInventedOnes) {
  FailingAses ases;
  constexpr uint32_t kWorst = 64496;
  uint32_t invented = 100'000;
  std::set<uint32_t> ever_shown;
  for (uint64_t round = 0; round < 100; ++round) {
    FailingAses::ByAs batch;
    // Ever more failures each, so that they would keep taking each other's places.
    for (int i = 0; i < 500; ++i) batch[invented++] = {0, 1 + round};
    if (round >= 50) batch[kWorst] = {1000, 0};
    ases.Count(batch, kEpoch + minutes(round / 50));
    const FailingAses::Snapshot snapshot = ases.Read();
    ASSERT_LE(snapshot.shown.size(), FailingAses::kMostShown);
    for (const auto& [asn, counts] : snapshot.shown) ever_shown.insert(asn);
  }
  EXPECT_EQ(ases.Read().shown.at(kWorst), (FailingAses::Counts{50'000, 0}));
  EXPECT_GT(ases.Read().other[1], 0U);
  EXPECT_LE(ever_shown.size(), FailingAses::kMostShown + 2 * FailingAses::kReplacementsInAPeriod);
}

TEST(FailedRoutesTest, AFloodOfOneKindHidesNoOtherAndAllStayWithinTheBounds) {
  FailedRoutes sample;
  const auto fail = [&](uint32_t asn, size_t size) {
    const std::string bytes(size, static_cast<char>(asn));
    const std::vector<bgpsec::Route> routes(2, {.update = AsBytes(bytes)});
    const std::vector<engine::PathResult> results(
        2, {.state = bgpsec::PathState::kNotValid, .failing_as = asn});
    sample.Sample("tcp", {bgpsec::Session{1, 2}, routes}, results);
  };
  fail(1, 10);
  for (int i = 0; i < 1000; ++i) fail(2, 10);
  ASSERT_EQ(sample.List().size(), 1 + FailedRoutes::kMostAlike);
  EXPECT_EQ(AsString(sample.List().back()->route.update), std::string(10, 1));
  for (uint32_t asn = 3; asn < 1000; ++asn) fail(asn, 10);
  EXPECT_EQ(sample.List().size(), FailedRoutes::kMostRoutes);
  for (uint32_t asn = 1000; asn < 1100; ++asn) fail(asn, 60'000);
  EXPECT_EQ(sample.List().size(), FailedRoutes::kMostBytes / 60'000);
  EXPECT_EQ(sample.List().front()->result.failing_as, 1099U);
}

}  // namespace
}  // namespace pathseal::server
