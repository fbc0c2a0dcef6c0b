#include <atomic>
#include <chrono>
#include <latch>
#include <vector>

#include "gtest/gtest.h"
#include "server/backlog.h"
#include "server/open_calls.h"
#include "server/request_queue.h"

namespace pathseal::server {
namespace {

using namespace std::chrono_literals;

struct CountingCall final : OpenCall {
  void Drain() override { ++drains; }
  void OnRouterKeysChanged() override { ++changes; }

  int drains = 0, changes = 0;
};

TEST(RequestQueueTest, ABlockedTaskHoldsUpNoOther) {
  std::atomic<int> done = 0;
  std::latch others(1000);
  {
    RequestQueue queue(3);
    queue.Post([&] {
      others.wait();
      ++done;
    });
    for (int i = 0; i < 1000; ++i) queue.Post([&] { others.count_down(); });
  }
  EXPECT_EQ(done, 1);
}

TEST(BacklogTest, BoundsRequestsAndBytes) {
  Backlog backlog(2, 100);
  EXPECT_TRUE(backlog.Enter(60));
  EXPECT_FALSE(backlog.Enter(41));
  EXPECT_TRUE(backlog.Enter(40));
  EXPECT_FALSE(backlog.Enter(0));
  backlog.Leave(60);
  EXPECT_FALSE(backlog.Enter(61));
  EXPECT_TRUE(backlog.Enter(60));
}

TEST(OpenCallsTest, NoticesReachOpenCallsOnly) {
  OpenCalls calls;
  CountingCall gone, open, late;
  calls.Add(&gone);
  calls.Add(&open);
  calls.Remove(&gone);
  calls.AnnounceRouterKeys();
  EXPECT_FALSE(calls.Drain(1ms));
  calls.Add(&late);
  EXPECT_EQ(gone.drains + gone.changes + late.changes, 0);
  EXPECT_EQ(open.changes, 1);
  EXPECT_EQ(open.drains, 1);
  EXPECT_EQ(late.drains, 1);
}

TEST(OpenCallsTest, DrainWaitsForTheLastCall) {
  OpenCalls calls;
  std::vector<CountingCall> open(500);
  std::atomic<size_t> ended = 0;
  RequestQueue queue(4);
  for (CountingCall& call : open) {
    calls.Add(&call);
    queue.Post([&] {
      calls.AnnounceRouterKeys();
      ++ended;
      calls.Remove(&call);
    });
  }
  EXPECT_TRUE(calls.Drain(60s));
  EXPECT_EQ(ended, open.size());
}

}  // namespace
}  // namespace pathseal::server
