// A TCP connection whose every wait has a deadline and can be interrupted.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/address.h"
#include "base/descriptor.h"

namespace pathseal::rpki::rtr {

using Clock = std::chrono::steady_clock;

// Once raised, it ends every wait, now and later. Thread-safe.
class Interrupt {
 public:
  Interrupt();

  void Raise();

  // Waits for `events` on `fd`, which may be -1 just to sleep. Cancelled or DeadlineExceeded.
  absl::Status Wait(int fd, int16_t events, Clock::time_point deadline) const;

 private:
  Descriptor event_;
};

class Connection {
 public:
  // Tries each address of the host in turn.
  static absl::StatusOr<Connection> Open(const HostPort& address, const Interrupt& interrupt);

  absl::Status Send(std::string_view bytes, Clock::time_point deadline);

  // At least one byte. The end of the stream is an error.
  absl::StatusOr<size_t> Receive(std::span<uint8_t> buffer, Clock::time_point deadline);

 private:
  Connection(Descriptor socket, const Interrupt& interrupt)
      : socket_(std::move(socket)), interrupt_(&interrupt) {}

  Descriptor socket_;
  const Interrupt* interrupt_;
};

}  // namespace pathseal::rpki::rtr
