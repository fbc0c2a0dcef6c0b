// Where the server is, as the command line's variables say, and how to get a connection to it.
#pragma once

#include <atomic>
#include <optional>
#include <string>
#include <vector>

#include "client/blocking/transport.h"

namespace pathseal::blocking {

// Thread-safe, and it has no lock that a fork could leave held.
class Target {
 public:
  // Reads the variables and the TLS files now, since a host may later clear the ones and lose the
  // right to the others. Mistakes show in Connect.
  Target();

  // To the first replica that answers. Each call starts with the next.
  absl::StatusOr<Transport> Connect(Deadline deadline) const;

  const std::string& address() const { return address_; }
  bool has_tls() const { return tls_.has_value(); }

 private:
  absl::Status ReadSettings();
  absl::StatusOr<std::vector<TcpAddress>> Resolve() const;

  std::string address_;
  std::vector<HostPort> replicas_;  // None for a socket.
  std::optional<client::TlsSettings> tls_;
  TlsContext first_context_;
  absl::Status usable_;
  mutable std::atomic<size_t> turn_ = 0;
};

}  // namespace pathseal::blocking
