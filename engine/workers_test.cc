#include "engine/workers.h"

#include <gtest/gtest.h>

#include <array>
#include <atomic>
#include <chrono>
#include <latch>

namespace pathseal::engine {
namespace {

using std::chrono::milliseconds;

constexpr size_t kEndless = size_t{1} << 40;

void Nap(size_t, size_t) { std::this_thread::sleep_for(milliseconds(1)); }

TEST(WorkersTest, CoversEachItemOnceForManyCallers) {
  Workers workers(3);
  std::vector<std::jthread> callers(6);
  for (std::jthread& caller : callers) {
    caller = std::jthread([&] {
      for (const size_t count : {0, 1, 7, 8, 14, 1000}) {
        std::vector<int> visits(count);
        EXPECT_EQ(workers.Run(Call(), count, 7,
                              [&](size_t begin, size_t end) {
                                while (begin < end) ++visits.at(begin++);
                              }),
                  absl::OkStatus());
        EXPECT_EQ(visits, std::vector(count, 1));
      }
    });
  }
}

TEST(WorkersTest, OneSliceAndNestedCallsStayOnTheirThread) {
  Workers workers(1);
  const auto stays = [&](size_t count) {
    const std::thread::id caller = std::this_thread::get_id();
    bool same = true;
    EXPECT_TRUE(workers
                    .Run(Call(), count, 8,
                         [&](size_t, size_t) { same &= std::this_thread::get_id() == caller; })
                    .ok());
    return same;
  };
  EXPECT_TRUE(stays(8));
  EXPECT_FALSE(stays(9));
  EXPECT_TRUE(workers.Run(Call(), 2, 1, [&](size_t, size_t) { EXPECT_TRUE(stays(99)); }).ok());
}

TEST(WorkersTest, SlicesOfOneCallRunAtOnce) {
  Workers workers(3);
  std::latch all_running(3);
  EXPECT_TRUE(
      workers.Run(Call(), 3, 1, [&](size_t, size_t) { all_running.arrive_and_wait(); }).ok());
}

TEST(WorkersTest, BothTasksRunAtOnceBesideAnIdleWorker) {
  Workers workers(1);
  std::latch both_running(2);
  std::array<int, 2> visits{};
  workers.RunBoth([&](size_t which) {
    both_running.arrive_and_wait();
    if (which == 1) Nap(0, 0);  // Longer than the caller spins.
    ++visits.at(which);
  });
  EXPECT_EQ(visits, (std::array{1, 1}));
  EXPECT_EQ(workers.idle(), 1);
}

TEST(WorkersTest, TheCallerRunsBothTasksIfNoWorkerIsFree) {
  Workers workers(1);
  const auto from_the_only_worker = [&](size_t, size_t) {
    std::vector<size_t> order;
    EXPECT_EQ(workers.idle(), 0);
    workers.RunBoth([&](size_t which) { order.push_back(which); });
    EXPECT_EQ(order, (std::vector<size_t>{0, 1}));
  };
  EXPECT_TRUE(workers.Run(Call(), 2, 1, from_the_only_worker).ok());
}

TEST(WorkersTest, AnEndlessCallHoldsUpNoOtherAndCanBeCancelled) {
  Workers workers(1);
  std::atomic<bool> started = false;
  std::atomic<bool> cancelled = false;
  const std::jthread endless([&] {
    const Call call{.is_cancelled = [&] { return cancelled.load(); }};
    const absl::Status status = workers.Run(call, kEndless, 1, [&](size_t begin, size_t end) {
      started = true;
      started.notify_one();
      Nap(begin, end);
    });
    EXPECT_EQ(status.code(), absl::StatusCode::kCancelled);
  });
  started.wait(false);
  EXPECT_TRUE(workers.Run(Call(), 5, 1, Nap).ok());
  cancelled = true;
}

TEST(WorkersTest, ManyDearCallsGetNoMoreTimeThanOneCheapOne) {
  Workers workers(1);
  std::atomic<bool> over = false;
  std::atomic<size_t> dear_slices = 0;
  std::vector<std::jthread> hogs(8);
  for (std::jthread& hog : hogs) {
    hog = std::jthread([&] {
      const Call call{.is_cancelled = [&] { return over.load(); }, .share = 1};
      const auto dear = [&](size_t, size_t) {
        ++dear_slices;
        std::this_thread::sleep_for(milliseconds(50));
      };
      EXPECT_FALSE(workers.Run(call, kEndless, 1, dear).ok());
    });
  }
  while (dear_slices == 0) Nap(0, 0);
  size_t at_first = 0, at_last = 0;
  const auto cheap = [&](size_t begin, size_t) { (begin == 0 ? at_first : at_last) = dear_slices; };
  EXPECT_TRUE(workers.Run({.share = 2}, 100, 1, cheap).ok());
  over = true;
  EXPECT_LT(at_last - at_first, 50U);  // By turns, there would have been 800.
}

TEST(WorkersTest, DropsWorkAtTheDeadline) {
  Workers workers(2);
  const Call call{.deadline = std::chrono::system_clock::now() + milliseconds(30)};
  EXPECT_EQ(workers.Run(call, kEndless, 1, Nap).code(), absl::StatusCode::kDeadlineExceeded);
  EXPECT_EQ(workers.Run(call, 1, 1, [](size_t, size_t) { ADD_FAILURE(); }).code(),
            absl::StatusCode::kDeadlineExceeded);
}

}  // namespace
}  // namespace pathseal::engine
