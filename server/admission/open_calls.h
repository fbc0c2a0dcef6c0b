// The calls that outlast the gRPC callback that began them: streams and queued requests.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <unordered_set>

namespace pathseal::server {

// Notices come under the lock of OpenCalls, so they must be brief and not call back into it.
class OpenCall {
 public:
  // Ends the call as soon as it owes no answer.
  virtual void Drain() {}
  virtual void OnRouterKeysChanged() {}
  virtual void CheckRights() {}

 protected:
  ~OpenCall() = default;
};

// Thread-safe.
class OpenCalls {
 public:
  // Drains the call at once if the others have been.
  void Add(OpenCall* call);

  // No notice reaches the call after this.
  void Remove(OpenCall* call);

  void Announce(void (OpenCall::*notice)());

  // Drains every call, and waits for all to be removed. False if `limit` passed first.
  bool Drain(std::chrono::milliseconds limit);

  bool draining() const { return draining_; }

 private:
  std::mutex mutex_;
  std::condition_variable emptied_;
  std::unordered_set<OpenCall*> calls_;
  std::atomic<bool> draining_ = false;
};

}  // namespace pathseal::server
