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

namespace pathseal::engine {

// Workers take one slice from each waiting call in turn, so no batch holds up another. They run
// a little below normal priority, so that a lone call does not queue behind them for a CPU.
class Workers {
 public:
  using Body = absl::FunctionRef<void(size_t begin, size_t end)>;

  explicit Workers(size_t threads);
  ~Workers();  // No call may be running.

  // Covers [0, count) with slices of `slice_size`, best about 0.3 ms of work each, and returns when
  // none is running. Slices run concurrently. A single slice runs on the calling thread, and so
  // do all when that is a worker. If `call` ends first, the rest is dropped and its status
  // returned.
  absl::Status Run(const Call& call, size_t count, size_t slice_size, Body body);

  // Runs task(0) on the calling thread, and task(1) on a worker unless none has begun it by then.
  // For tasks so short that the caller had better spin than sleep.
  void RunBoth(absl::FunctionRef<void(size_t)> task);

  size_t idle() const { return threads() - busy_.load(std::memory_order_relaxed); }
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
