#include "server/admission/scheduler.h"

#include <pthread.h>

#include <algorithm>
#include <system_error>
#include <utility>

#include "absl/log/log.h"

namespace pathseal::server {
namespace {

// How often blocked work is looked at, when no event would do so.
constexpr auto kTick = std::chrono::milliseconds(50);

}  // namespace

struct Job::Connection {
  const void* id;
  std::list<Job*> open, waiting;  // Oldest first.
  std::array<Load, 2> held;
  std::array<size_t, kLanes> running{};
  size_t streams = 0, paused = 0, unread = 0;
};

Scheduler::Scheduler(const Limits& limits) : limits_(limits) {
  const std::lock_guard lock(mutex_);
  threads_.emplace_back([this] { Work(); });
}

Scheduler::~Scheduler() {
  const std::lock_guard lock(mutex_);
  stopping_ = true;
  changed_.notify_all();
}

bool Scheduler::Open(Job& job, const void* connection) {
  const std::lock_guard lock(mutex_);
  std::unique_ptr<Connection>& entry = connections_[connection];
  if (entry == nullptr) entry = std::make_unique<Connection>(connection);
  job.connection_ = entry.get();
  entry->open.push_back(&job);
  if (!job.is_stream_) return true;
  job.cancelled_ = streams_ >= limits_.streams && !MakeRoomForStream(*entry);
  if (job.cancelled_) return false;
  ++entry->streams;
  ++streams_;
  return true;
}

bool Scheduler::MakeRoomForStream(const Connection& wanting) {
  const Connection* most = &wanting;
  for (const auto& [id, connection] : connections_) {
    if (connection->streams > most->streams) most = connection.get();
  }
  if (most->streams <= wanting.streams + 1) return false;
  Cancel(**std::ranges::find_if(most->open,
                                [](Job* job) { return job->is_stream_ && !job->cancelled_; }));
  return true;
}

void Scheduler::Cancel(Job& job) {
  if (std::exchange(job.cancelled_, true)) return;
  job.connection_->streams -= job.is_stream_;
  streams_ -= job.is_stream_;
  job.Cancel();
}

void Scheduler::Close(Job& job) {
  const std::lock_guard lock(mutex_);
  ReleaseResponses(job, job.unread_);
  Connection& connection = *job.connection_;
  const bool counted = job.is_stream_ && !job.cancelled_;
  connection.streams -= counted;
  streams_ -= counted;
  connection.open.erase(std::ranges::find(connection.open, &job));
  if (connection.open.empty()) connections_.erase(connections_.find(connection.id));
}

// Whether one more request like the job's latest stays within the limits, on top of `more`.
bool Scheduler::Fits(const Job& job, const Load& more) const {
  return (job.connection_->held[job.is_stream_] + more + job.load_)
             .Within(limits_.per_connection) &&
         (held_[job.is_stream_] + more + job.load_).Within(limits_.per_listener);
}

bool Scheduler::MakeRoomForRequest(const Job& job) {
  const Load& limit = limits_.per_connection;
  const auto share = [&](const Load& load) {
    return std::max({1.0 * load.requests / limit.requests, 1.0 * load.bytes / limit.bytes,
                     1.0 * load.items / limit.items});
  };
  while (!Fits(job, {})) {
    double most = share(job.connection_->held[false] + job.load_);
    if (most > 1) return false;
    Job* newest = nullptr;
    for (Connection* connection : turns_) {
      if (share(connection->held[false]) <= most) continue;
      const auto found = std::find_if(connection->waiting.rbegin(), connection->waiting.rend(),
                                      [](Job* other) { return !other->is_stream_; });
      if (found == connection->waiting.rend()) continue;
      most = share(connection->held[false]);
      newest = *found;
    }
    if (newest == nullptr) return false;
    Dequeue(*newest);
    newest->Displace();
  }
  return true;
}

bool Scheduler::Submit(Job& job, const Load& load, Lane lane) {
  const std::lock_guard lock(mutex_);
  job.call_->load_ = job.load_ = load;
  job.lane_ = static_cast<size_t>(lane);
  Connection& connection = *job.connection_;
  const bool has_reserve = lane == Lane::kFewRoutes && connection.held[false].requests == 0;
  if (!job.is_stream_ && !has_reserve && !MakeRoomForRequest(job)) return false;
  for (Load* held : {&connection.held[job.is_stream_], &held_[job.is_stream_]})
    *held = *held + load;
  if (connection.waiting.empty()) turns_.push_back(&connection);
  connection.waiting.push_back(&job);
  changed_.notify_one();
  return true;
}

void Scheduler::Release(Job& job) {
  for (Load* held : {&job.connection_->held[job.is_stream_], &held_[job.is_stream_]})
    *held = *held - job.load_;
  ResumeStreams();
}

void Scheduler::Answered(Job& job, size_t response_bytes) {
  const std::lock_guard lock(mutex_);
  --running_[job.lane_];
  --job.connection_->running[job.lane_];
  running_large_[job.lane_] -= !job.load_.Within(limits_.small);
  job.response_bytes_ = response_bytes;
  if (job.call_->unread_ == 0) job.call_->answered_ = std::chrono::steady_clock::now();
  job.call_->unread_ += response_bytes;
  job.connection_->unread += response_bytes;
  unread_ += response_bytes;
  Release(job);
}

void Scheduler::Sent(Job& job) {
  const std::lock_guard lock(mutex_);
  ReleaseResponses(*job.call_, std::exchange(job.response_bytes_, 0));
}

void Scheduler::ReleaseResponses(Job& call, size_t bytes) {
  const bool blocked = unread_ >= limits_.unread_per_listener ||
                       call.connection_->unread >= limits_.unread_per_connection;
  for (size_t* unread : {&call.unread_, &call.connection_->unread, &unread_}) *unread -= bytes;
  call.answered_ = std::chrono::steady_clock::now();
  if (blocked) changed_.notify_all();
}

Load Scheduler::held() const {
  const std::lock_guard lock(mutex_);
  return held_[0] + held_[1];
}

// A connection that has nothing here may always read, so others cannot shut it out.
bool Scheduler::MayRead(Job& job) {
  const std::lock_guard lock(mutex_);
  Connection& connection = *job.connection_;
  if (connection.paused == 0 && (connection.held[true].requests == 0 || Fits(job, {}))) return true;
  paused_.push_back(&job);
  ++connection.paused;
  changed_.notify_one();
  return false;
}

void Scheduler::ResumeStreams() {
  Load expected;
  std::vector<const Connection*> served;
  std::erase_if(paused_, [&](Job* job) {
    Connection* connection = job->connection_;
    const bool has_nothing =
        connection->held[true].requests == 0 && std::ranges::count(served, connection) == 0;
    if (!has_nothing && !Fits(*job, expected)) return false;
    served.push_back(connection);
    expected = expected + job->load_;
    --connection->paused;
    job->Resume();
    return true;
  });
}

bool Scheduler::WithdrawRequest(Job& job) {
  const std::lock_guard lock(mutex_);
  return Dequeue(job);
}

bool Scheduler::Dequeue(Job& job) {
  if (job.connection_->waiting.remove(&job) == 0) return false;
  if (job.connection_->waiting.empty()) turns_.remove(job.connection_);
  Release(job);
  return true;
}

bool Scheduler::WithdrawRead(Job& job) {
  const std::lock_guard lock(mutex_);
  const size_t found = paused_.remove(&job);
  job.connection_->paused -= found;
  return found > 0;
}

bool Scheduler::MayStart(const Job& job) const {
  const bool has_reserve =
      job.lane_ == static_cast<size_t>(Lane::kFewRoutes) && job.connection_->unread == 0;
  if (unread_ >= limits_.unread_per_listener && !has_reserve) return false;
  if (!job.load_.Within(limits_.small) && running_large_[job.lane_] >= limits_.large) return false;
  const bool is_newcomer = job.connection_->running[job.lane_] == 0;
  return running_[job.lane_] < limits_.running + (is_newcomer ? limits_.newcomers : 0);
}

// Connections take turns.
Job* Scheduler::TakeNext() {
  for (auto turn = turns_.begin(); turn != turns_.end(); ++turn) {
    Connection& connection = **turn;
    if (connection.unread >= limits_.unread_per_connection) continue;
    const auto next =
        std::ranges::find_if(connection.waiting, [&](Job* job) { return MayStart(*job); });
    if (next == connection.waiting.end()) continue;
    Job* job = *next;
    ++running_[job->lane_];
    ++connection.running[job->lane_];
    running_large_[job->lane_] += !job->load_.Within(limits_.small);
    connection.waiting.erase(next);
    turns_.erase(turn);
    if (!connection.waiting.empty()) turns_.push_back(&connection);
    return job;
  }
  return nullptr;
}

void Scheduler::CancelUnread() {
  const auto now = std::chrono::steady_clock::now();
  for (const auto& [id, connection] : connections_) {
    const bool blocks_all = unread_ >= limits_.unread_per_listener &&
                            connection->unread * connections_.size() >= unread_;
    const bool blocks_itself =
        connection->unread >= limits_.unread_per_connection && !connection->waiting.empty();
    if (!blocks_all && !blocks_itself) continue;
    const auto patience = blocks_all ? limits_.listener_patience : limits_.connection_patience;
    for (Job* job : connection->open) {
      if (job->unread_ > 0 && now - job->answered_ > patience) Cancel(*job);
    }
  }
}

void Scheduler::AddThread() {
  try {
    threads_.emplace_back([this] { Work(); });
  } catch (const std::system_error& error) {
    LOG_EVERY_N_SEC(WARNING, 60) << "Requests wait, since no thread can be started: "
                                 << error.what();
  }
}

void Scheduler::Work() {
  pthread_setname_np(pthread_self(), "request");
  std::unique_lock lock(mutex_);
  while (!stopping_) {
    if (Job* job = TakeNext()) {
      // One thread is always free, for the next request.
      if (++busy_threads_ == threads_.size()) AddThread();
      if (!turns_.empty()) changed_.notify_one();
      lock.unlock();
      job->Run();
      lock.lock();
      --busy_threads_;
    } else if (turns_.empty() && paused_.empty()) {
      changed_.wait(lock);
    } else {
      if (!turns_.empty()) CancelUnread();
      if (changed_.wait_for(lock, kTick) == std::cv_status::timeout) ResumeStreams();
    }
  }
}

}  // namespace pathseal::server
