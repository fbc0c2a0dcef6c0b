#include "engine/workers.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "absl/log/check.h"
#include "base/status.h"
#include "precompute/background.h"

namespace pathseal::engine {
namespace {

constexpr int kWorkerNiceness = 5;
constexpr auto kCancellationPoll = std::chrono::milliseconds(20);
constexpr auto kLongestSpin = std::chrono::microseconds(100);

thread_local bool on_worker = false;

}  // namespace

// Lives on its caller's stack, under the workers' lock. It is in its share while next < count.
struct Workers::Job {
  bool done() const { return next == count && running == 0; }

  const Call& call;
  const size_t count;
  const size_t slice_size;
  const Body body;
  size_t next = 0;
  size_t running = 0;
  absl::Status status;
  std::condition_variable finished;
  std::chrono::steady_clock::time_point unserved_since = std::chrono::steady_clock::now();
};

Workers::Workers(size_t threads) : computing_callers_(threads + 1) {
  CHECK_GT(threads, 0u);
  for (size_t i = 0; i < threads; ++i) threads_.emplace_back([this] { Work(); });
}

Workers::~Workers() {
  const std::lock_guard lock(mutex_);
  stopping_ = true;
  work_arrived_.notify_all();
}

absl::Status Workers::Run(const Call& call, size_t count, size_t slice_size, Body body) {
  CHECK_GT(slice_size, 0u);
  if (Quota::Claim place(computing_callers_);
      count == 0 || on_worker || (count <= slice_size && place.Resize(1))) {
    return Runner::Run(call, count, slice_size, body);
  }
  RETURN_IF_ERROR(call.Check());

  Job job{call, count, slice_size, body};
  std::unique_lock lock(mutex_);
  Enqueue(job);
  work_arrived_.notify_all();
  while (!job.finished.wait_for(lock, kCancellationPoll, [&] { return job.done(); })) {
    lock.unlock();
    absl::Status status = call.Check();
    lock.lock();
    if (!status.ok()) Abandon(job, std::move(status));
  }
  return job.status;
}

void Workers::RunBoth(absl::FunctionRef<void(size_t)> task) {
  const Call call;
  std::atomic<bool> finished = false;
  const auto second = [&](size_t, size_t) {
    task(1);
    finished = true;
  };
  Job job{call, 1, 1, second};
  std::unique_lock lock(mutex_);
  Share& share = Enqueue(job);
  lock.unlock();
  work_arrived_.notify_one();
  task(0);

  lock.lock();
  const bool taken = share.jobs.remove(&job) == 0;
  lock.unlock();
  if (!taken) return task(1);
  const auto patience = std::chrono::steady_clock::now() + kLongestSpin;
  while (!finished && std::chrono::steady_clock::now() < patience) std::this_thread::yield();
  lock.lock();
  job.finished.wait(lock, [&] { return job.done(); });
}

Workers::Share& Workers::Enqueue(Job& job) {
  Share& share = shares_[job.call.share];
  share.served = std::max(share.served, least_served_);  // Idle time is not saved up.
  share.jobs.push_back(&job);
  return share;
}

// Null if there is no work.
Workers::Share* Workers::Neediest() {
  Share* least = nullptr;
  for (auto& [number, share] : shares_) {
    if (!share.jobs.empty() && (least == nullptr || share.served < least->served)) least = &share;
  }
  return least;
}

void Workers::Abandon(Job& job, absl::Status status) {
  if (job.next == job.count) return;
  job.next = job.count;
  job.status = std::move(status);
  shares_[job.call.share].jobs.remove(&job);
}

WorkerStats Workers::stats() const {
  const std::lock_guard lock(mutex_);
  WorkerStats stats{.threads = threads(), .busy = busy_time_, .waited = waited_};
  for (const auto& [number, share] : shares_) {
    for (const Job* job : share.jobs)
      stats.queued_slices += (job->count - job->next + job->slice_size - 1) / job->slice_size;
  }
  return stats;
}

void Workers::Work() {
  precompute::EnterBackground("worker", kWorkerNiceness);
  on_worker = true;
  std::unique_lock lock(mutex_);
  while (true) {
    work_arrived_.wait(lock, [&] { return stopping_ || Neediest() != nullptr; });
    if (stopping_) return;
    Share& share = *Neediest();
    least_served_ = std::max(least_served_, share.served);
    Job& job = *share.jobs.front();
    if (absl::Status status = job.call.CheckDeadline(); !status.ok()) {
      Abandon(job, std::move(status));
    } else {
      const size_t begin = job.next;
      const size_t end = job.next = std::min(job.count, begin + job.slice_size);
      if (end == job.count) {
        share.jobs.pop_front();
      } else {
        share.jobs.splice(share.jobs.end(), share.jobs, share.jobs.begin());
      }
      const auto start = std::chrono::steady_clock::now();
      if (job.running++ == 0) waited_ += start - job.unserved_since;
      ++busy_;
      lock.unlock();
      job.body(begin, end);
      const auto finish = std::chrono::steady_clock::now();
      if (job.count > 1) std::this_thread::yield();  // A lone call may be waiting for this CPU.
      lock.lock();
      share.served += finish - start;
      busy_time_ += finish - start;
      job.unserved_since = std::max(job.unserved_since, finish);
      --busy_;
      --job.running;
    }
    // Under the lock: the job dies as soon as its caller sees it done.
    if (job.done()) job.finished.notify_one();
  }
}

}  // namespace pathseal::engine
