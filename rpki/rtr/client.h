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
#include "rpki/key_list.h"
#include "rpki/rtr/connection.h"
#include "rpki/rtr/session.h"

namespace pathseal::rpki::rtr {

struct CacheState {
  std::shared_ptr<const KeyList> keys;  // Of the last whole response, unless flushed since.
  Clock::time_point expires;            // The keys must not be used from then on.
  std::optional<absl::Time> updated;
  std::string error;  // Of the last attempt; empty if it succeeded.
  uint64_t failures = 0;
};

class Client {
 public:
  // `on_change` runs on the client's thread after state() has changed.
  Client(HostPort address, Bounds bounds, std::function<void()> on_change);
  ~Client();

  CacheState state() const;

 private:
  void Run();
  absl::Status Follow();
  void Publish(Sync sync);

  const HostPort address_;
  const Bounds bounds_;
  const std::function<void()> on_change_;
  Interrupt interrupt_;
  std::optional<Timers> timers_;  // For the client's thread alone.
  mutable std::mutex mutex_;
  CacheState state_;
  std::thread thread_;
};

}  // namespace pathseal::rpki::rtr
