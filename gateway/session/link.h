// One TCP connection of a session, as plain data between its socket and the state machine.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

namespace pathseal::gateway {

enum class Side : uint8_t { kNeighbour, kRouter };

struct Link {
  const Side side;
  const bool is_outgoing;

  // The socket sets these.
  bool connected = false;
  std::optional<std::string> ended;  // Why no more will be read.

  // The session sets these.
  bool wants_input = true;
  bool closed = false;  // The socket sends what is left, and hangs up.

  // One appends, and the other erases from the front.
  std::string input, output;
  uint64_t bytes_sent = 0;
};

}  // namespace pathseal::gateway
