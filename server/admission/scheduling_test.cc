#include <atomic>
#include <chrono>
#include <deque>
#include <semaphore>
#include <thread>
#include <vector>

#include "gtest/gtest.h"
#include "server/admission/open_calls.h"
#include "server/admission/scheduler.h"

namespace pathseal::server {
namespace {

using namespace std::chrono_literals;

struct CountingCall final : OpenCall {
  void Drain() override { ++drains; }
  void OnRouterKeysChanged() override { ++changes; }

  int drains = 0, changes = 0;
};

void WaitFor(const auto& condition) {
  while (!condition()) std::this_thread::sleep_for(1ms);
}

// Jobs run until the test lets them go, one at a time.
class SchedulerTest : public testing::Test {
 protected:
  struct TestJob final : Job {
    TestJob(SchedulerTest& test, bool is_stream) : Job(is_stream), test(test) {}

    void Run() override {
      place = ++test.started_;
      test.permits_.acquire();
      test.scheduler_.Answered(*this, response_bytes);
      ++test.finished_;
    }
    void Resume() override { resumed = true; }
    void Displace() override { cancelled = true; }
    void Cancel() override { cancelled = true; }

    SchedulerTest& test;
    size_t response_bytes = 0;
    bool opened = false;
    std::atomic<int> place = 0;
    std::atomic<bool> resumed = false, cancelled = false;
  };

  ~SchedulerTest() override {
    for (TestJob& job : jobs_) scheduler_.WithdrawRead(job), scheduler_.WithdrawRequest(job);
    permits_.release(100);
    WaitFor([&] { return finished_ == started_; });
    for (TestJob& job : jobs_) scheduler_.Close(job);
  }

  TestJob& Open(int connection, bool is_stream = false) {
    TestJob& job = jobs_.emplace_back(*this, is_stream);
    job.opened = scheduler_.Open(job, &connections_[connection]);
    return job;
  }

  bool Submit(TestJob& job, const Load& load, Lane lane = Lane::kCurves) {
    return scheduler_.Submit(job, load, lane);
  }

  TestJob& Start(int connection, const Load& load, bool is_stream = false) {
    TestJob& job = Open(connection, is_stream);
    EXPECT_TRUE(Submit(job, load));
    return job;
  }

  TestJob& Running(TestJob& job) {
    WaitFor([&] { return job.place > 0; });
    return job;
  }

  void Finish(int count) {
    const int goal = finished_ + count;
    permits_.release(count);
    WaitFor([&] { return finished_ == goal; });
  }

  static constexpr Load kSmall = {1, 1, 1}, kLarge = {1, 20, 1};

  char connections_[4] = {};
  std::deque<TestJob> jobs_;
  std::counting_semaphore<> permits_{0};
  std::atomic<int> started_ = 0, finished_ = 0;
  Scheduler scheduler_{{.per_listener = {6, 150, 150},
                        .per_connection = {4, 100, 100},
                        .small = {1, 10, 10},
                        .running = 2,
                        .large = 1,
                        .newcomers = 1,
                        .streams = 4,
                        .unread_per_listener = 100,
                        .unread_per_connection = 10,
                        .listener_patience = 10ms,
                        .connection_patience = 1h}};
};

TEST_F(SchedulerTest, RefusesPastEachLimit) {
  Running(Start(0, {1, 60, 60}));
  EXPECT_FALSE(Submit(Open(0), {1, 41, 0}));
  EXPECT_FALSE(Submit(Open(0), {1, 0, 41}));
  EXPECT_FALSE(Submit(Open(0), {4, 0, 0}));
  EXPECT_FALSE(Submit(Open(1), {1, 91, 0}));
  TestJob& waiting = Start(1, {1, 90, 90});
  EXPECT_FALSE(Submit(Open(0), {1, 30, 30}));
  EXPECT_TRUE(scheduler_.WithdrawRequest(waiting));
  EXPECT_TRUE(Submit(Open(0), {1, 30, 30}));
}

TEST_F(SchedulerTest, AModestRequestDisplacesOneOfTheConnectionThatHoldsMost) {
  Running(Start(0, {1, 20, 20}));
  const TestJob& of_the_second = Start(0, {1, 40, 40});
  const TestJob& older = Start(1, {1, 45, 45});
  const TestJob& newer = Start(1, {1, 45, 45});
  Start(2, kSmall);
  EXPECT_TRUE(newer.cancelled);
  EXPECT_FALSE(older.cancelled || of_the_second.cancelled);
}

TEST_F(SchedulerTest, ConnectionsTakeTurnsAndSmallRequestsPassLargeOnes) {
  Running(Start(0, kLarge));
  Start(0, kLarge);
  const TestJob& third = Start(0, kLarge);
  const TestJob& other = Start(1, kLarge);
  EXPECT_EQ(Running(Start(2, kSmall)).place, 2);
  Finish(5);
  EXPECT_LT(other.place, third.place);
}

TEST_F(SchedulerTest, ABusyConnectionHoldsUpNeitherANewcomerNorAnotherLane) {
  Running(Start(0, kLarge));
  Running(Start(0, kSmall));
  const TestJob& third = Start(0, kSmall);
  Running(Start(1, kSmall));
  const TestJob& one_too_many = Start(2, kSmall);
  TestJob& routes = Open(0);
  ASSERT_TRUE(Submit(routes, kLarge, Lane::kRoutes));
  EXPECT_EQ(Running(routes).place, 4);
  EXPECT_EQ(third.place + one_too_many.place, 0);
}

TEST_F(SchedulerTest, StreamsPauseInsteadOfFailing) {
  Running(Start(0, {1, 500, 1}, true));
  TestJob& paused = Open(0, true);
  EXPECT_FALSE(scheduler_.MayRead(paused));
  EXPECT_TRUE(scheduler_.MayRead(Open(1, true)));
  EXPECT_TRUE(Submit(Open(0), kLarge));
  EXPECT_FALSE(paused.resumed);
  Finish(1);
  EXPECT_TRUE(paused.resumed);
}

TEST_F(SchedulerTest, TheConnectionWithMostStreamsLosesOne) {
  const TestJob& oldest = Open(0, true);
  for (int i = 0; i < 3; ++i) Open(0, true);
  EXPECT_FALSE(Open(0, true).opened);
  EXPECT_FALSE(oldest.cancelled);
  EXPECT_TRUE(Open(1, true).opened);
  EXPECT_TRUE(oldest.cancelled);
  EXPECT_TRUE(Open(1, true).opened);
  EXPECT_FALSE(Open(1, true).opened);
}

TEST_F(SchedulerTest, UnreadResponsesHoldUpTheirOwnConnection) {
  TestJob& unread = Running(Start(0, kSmall));
  unread.response_bytes = 50;
  Finish(1);
  TestJob& held_up = Start(0, kSmall);
  Running(Start(1, kSmall));
  EXPECT_EQ(held_up.place, 0);
  scheduler_.Sent(unread);
  Running(held_up);
  EXPECT_FALSE(unread.cancelled);
}

TEST_F(SchedulerTest, UnreadResponsesThatHoldUpEveryoneAreCancelled) {
  TestJob& unread = Running(Start(0, kSmall));
  unread.response_bytes = 100;
  Finish(1);
  TestJob& other = Start(1, kSmall);
  WaitFor([&] { return unread.cancelled.load(); });
  EXPECT_EQ(other.place, 0);
  scheduler_.Sent(unread);
  Running(other);
}

TEST_F(SchedulerTest, AFewRoutesNeedNoRoomOfTheListener) {
  TestJob& unread = Running(Start(0, kSmall));
  unread.response_bytes = 100;
  Finish(1);
  Start(1, {1, 75, 75}, true);
  Start(2, {1, 100, 100});
  TestJob& routes = Open(3);
  ASSERT_TRUE(Submit(routes, {1, 60, 1}, Lane::kFewRoutes));
  EXPECT_EQ(Running(routes).place, 2);
  EXPECT_FALSE(Submit(Open(3), {1, 50, 1}, Lane::kFewRoutes));
}

TEST(OpenCallsTest, NoticesReachOpenCallsOnly) {
  OpenCalls calls;
  CountingCall gone, open, late;
  calls.Add(&gone);
  calls.Add(&open);
  calls.Remove(&gone);
  calls.Announce(&OpenCall::OnRouterKeysChanged);
  EXPECT_FALSE(calls.Drain(1ms));
  calls.Add(&late);
  EXPECT_EQ(gone.drains + gone.changes + late.changes, 0);
  EXPECT_EQ(open.changes, 1);
  EXPECT_EQ(open.drains, 1);
  EXPECT_EQ(late.drains, 1);
}

TEST(OpenCallsTest, DrainWaitsForTheLastCall) {
  OpenCalls calls;
  std::vector<CountingCall> open(50);
  std::atomic<size_t> ended = 0;
  std::vector<std::jthread> threads;
  for (CountingCall& call : open) {
    calls.Add(&call);
    threads.emplace_back([&] {
      calls.Announce(&OpenCall::OnRouterKeysChanged);
      ++ended;
      calls.Remove(&call);
    });
  }
  EXPECT_TRUE(calls.Drain(60s));
  EXPECT_EQ(ended, open.size());
}

}  // namespace
}  // namespace pathseal::server
