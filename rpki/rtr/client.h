// Follows one RTR cache on a thread of its own.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "base/address.h"
#include "base/quota.h"
#include "rpki/rtr/connection.h"
#include "rpki/rtr/session.h"

namespace pathseal::rpki::rtr {

struct CacheState {
  // Of the last whole response, unless they have been flushed, or have expired without a
  // connection.
  std::shared_ptr<const CacheKeys> keys;
  Clock::time_point expires;  // The keys must not be used from then on.
  std::optional<absl::Time> updated;
  std::string error;  // Of the last attempt; empty if it succeeded.
  uint64_t failures = 0;
};

class Client {
 public:
  // `on_change` runs on the client's thread after state() has changed.
  // Each record that it holds takes one of `room`.
  Client(HostPort address, Bounds bounds, Quota& room, std::function<void()> on_change);
  ~Client();

  CacheState state() const;

 private:
  void Run();
  absl::Status Follow();
  void Publish(Sync sync);
  void ReturnRoom();  // Needs the lock.

  const HostPort address_;
  const Bounds bounds_;
  const std::function<void()> on_change_;
  Interrupt interrupt_;
  // These two are for the client's thread alone.
  Quota::Claim room_;
  std::optional<Timers> timers_;
  mutable std::mutex mutex_;
  CacheState state_;
  std::thread thread_;
};

}  // namespace pathseal::rpki::rtr
