// The threads that large batches run on.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <list>
#include <map>
#include <mutex>
#include <thread>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "base/quota.h"
#include "engine/call.h"
#include "engine/runner.h"

namespace pathseal::engine {

struct WorkerStats {
  size_t threads = 0;
  size_t queued_slices = 0;  // Not yet begun.
  // Since the start: the time spent on slices, and the time for which calls have had slices queued
  // and none running.
  std::chrono::nanoseconds busy{0}, waited{0};
};

// The next slice comes from the share (Call::share) that has had least time, so dear work buys no
// more of it than cheap work. Within a share, calls take turns. Workers run a little below normal
// priority, so that a lone call does not queue behind them for a CPU.
class Workers final : public Runner {
 public:
  explicit Workers(size_t threads);
  ~Workers() override;  // No call may be running.

  // A single slice runs on the calling thread, unless so many callers do that already that they
  // would crowd out the workers. All slices do when that thread is a worker.
  absl::Status Run(const Call& call, size_t count, size_t slice_size, Body body) override;

  // Task 1 goes to a worker, unless none has begun it by the time that the caller ends task 0.
  void RunBoth(absl::FunctionRef<void(size_t)> task) override;

  size_t idle() const override { return threads() - busy_.load(std::memory_order_relaxed); }
  size_t threads() const { return threads_.size(); }
  WorkerStats stats() const;

 private:
  struct Job;

  struct Share {
    std::list<Job*> jobs;  // Those with slices left to hand out.
    std::chrono::nanoseconds served{0};
  };

  // These need the lock.
  Share& Enqueue(Job& job);
  Share* Neediest();
  void Abandon(Job& job, absl::Status status);

  void Work();

  mutable std::mutex mutex_;
  std::condition_variable work_arrived_;
  std::map<size_t, Share> shares_;
  std::chrono::nanoseconds least_served_{0};  // Of the shares with work, at the latest slice.
  std::chrono::nanoseconds busy_time_{0}, waited_{0};
  Quota computing_callers_;
  std::atomic<size_t> busy_ = 0;
  bool stopping_ = false;
  std::vector<std::jthread> threads_;
};

}  // namespace pathseal::engine
