// Decides which of a listener's requests run, wait or are refused, so that memory stays bounded
// and no connection starves another. docs/server.md lists the limits.
#pragma once

#include <array>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <list>
#include <memory>
#include <mutex>
#include <thread>
#include <unordered_map>
#include <vector>

#include "server/admission/lane.h"

namespace pathseal::server {

struct Load {
  Load operator+(const Load& other) const {
    return {requests + other.requests, bytes + other.bytes, items + other.items};
  }
  Load operator-(const Load& other) const {
    return {requests - other.requests, bytes - other.bytes, items - other.items};
  }
  bool Within(const Load& limit) const {
    return requests <= limit.requests && bytes <= limit.bytes && items <= limit.items;
  }

  size_t requests = 0, bytes = 0, items = 0;
};

struct Limits {
  // Requests that wait or run. Unary calls and streams each have this much.
  Load per_listener = {1024, 96 << 20, 262'144};
  Load per_connection = {512, 64 << 20, 131'072};
  // Above this a request is large. It may take tens of megabytes to answer, so few run at once.
  Load small = {1, 1 << 20, 4096};
  // Requests that run at once in each lane, and how many of those may be large.
  size_t running = 4, large = 2;
  // So many more may run, each for a connection that has none running in the lane.
  size_t newcomers = 32;
  size_t streams = 2048;
  // Responses that clients have not taken. Past these, requests wait; past the time, the calls of
  // those responses are cancelled.
  size_t unread_per_listener = 80 << 20, unread_per_connection = 8 << 20;
  std::chrono::milliseconds listener_patience{2000}, connection_patience{60'000};
};

// One call, which has one request at a time. A stream may have more, as parts: jobs that are
// neither opened nor closed, and count as the stream's.
class Job {
 public:
  // On one of the scheduler's threads, for a job that was submitted. It must call
  // Scheduler::Answered.
  virtual void Run() {}

  // These come under the scheduler's lock, and must not call it.
  virtual void Resume() {}    // The stream may read now.
  virtual void Displace() {}  // The unary call has lost its place, and will not run.
  virtual void Cancel() {}    // Never for a part.

 protected:
  explicit Job(bool is_stream) : is_stream_(is_stream) {}
  explicit Job(Job* stream) : is_stream_(true), call_(stream), connection_(stream->connection_) {}
  ~Job() = default;

 private:
  friend class Scheduler;
  struct Connection;

  const bool is_stream_;
  Job* const call_ = this;  // For a part, its stream.
  Connection* connection_ = nullptr;
  Load load_;  // Of its latest request.
  size_t lane_ = 0;
  size_t response_bytes_ = 0;
  // Of a call with its parts: the bytes that its client has not taken, and since when none has
  // been.
  size_t unread_ = 0;
  std::chrono::steady_clock::time_point answered_;
  bool cancelled_ = false;
};

// Thread-safe. Its threads decode, encode and wait for the disk; the engine's do the arithmetic.
// It starts one for each request that runs at once.
class Scheduler {
 public:
  explicit Scheduler(const Limits& limits);
  ~Scheduler();  // Every job must be closed.

  // `connection` only tells connections apart. With too many streams, the connection that has most
  // loses its oldest; false if that is this one.
  bool Open(Job& job, const void* connection);
  void Close(Job& job);

  // False if a unary call does not fit, even by displacing those of connections that hold more.
  // A stream's request is here already, and is always taken. So is a connection's one call with few
  // routes.
  bool Submit(Job& job, const Load& load, Lane lane);
  void Answered(Job& job, size_t response_bytes);
  void Sent(Job& job);

  // The requests that wait or run.
  Load held() const;

  bool IsSmall(const Load& load) const { return load.Within(limits_.small); }

  // Whether a stream may read its next request. If not, Resume follows.
  bool MayRead(Job& job);

  // True if that spares the job its Run, or its Resume.
  bool WithdrawRequest(Job& job);
  bool WithdrawRead(Job& job);

 private:
  using Connection = Job::Connection;

  void Work();

  // These need the lock.
  bool Fits(const Job& job, const Load& more) const;
  bool MakeRoomForRequest(const Job& job);
  bool Dequeue(Job& job);
  void Release(Job& job);
  void ReleaseResponses(Job& call, size_t bytes);
  void AddThread();
  bool MayStart(const Job& job) const;
  Job* TakeNext();
  void ResumeStreams();
  void Cancel(Job& job);
  void CancelUnread();
  bool MakeRoomForStream(const Connection& wanting);

  const Limits limits_;
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::unordered_map<const void*, std::unique_ptr<Connection>> connections_;
  std::list<Connection*> turns_;  // Those with requests that wait.
  std::list<Job*> paused_;        // Streams that may not read.
  std::array<Load, 2> held_;      // By unary calls, and by streams.
  std::array<size_t, kLanes> running_{}, running_large_{};
  size_t streams_ = 0, unread_ = 0, busy_threads_ = 0;
  bool stopping_ = false;
  std::vector<std::jthread> threads_;
};

}  // namespace pathseal::server
