// The threads that large batches run on.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <list>
#include <mutex>
#include <thread>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "engine/call.h"
#include "engine/runner.h"

namespace pathseal::engine {

// Workers take one slice from each waiting call in turn, so no batch holds up another. They run
// a little below normal priority, so that a lone call does not queue behind them for a CPU.
class Workers final : public Runner {
 public:
  explicit Workers(size_t threads);
  ~Workers() override;  // No call may be running.

  // A single slice runs on the calling thread, and so do all when that is a worker.
  absl::Status Run(const Call& call, size_t count, size_t slice_size, Body body) override;

  // Task 1 goes to a worker, unless none has begun it by the time that the caller ends task 0.
  void RunBoth(absl::FunctionRef<void(size_t)> task) override;

  size_t idle() const override { return threads() - busy_.load(std::memory_order_relaxed); }
  size_t threads() const { return threads_.size(); }

 private:
  struct Job;

  void Abandon(Job& job, absl::Status status);  // Needs the lock.
  void Work();

  std::mutex mutex_;
  std::condition_variable work_arrived_;
  std::list<Job*> jobs_;  // Those with slices left to hand out.
  std::atomic<size_t> busy_ = 0;
  bool stopping_ = false;
  std::vector<std::jthread> threads_;
};

}  // namespace pathseal::engine
