// The HOST:PORT of a flag, turned into addresses that can be listened on.
#pragma once

#include <sys/socket.h>

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace pathseal::server {

struct TcpAddress {
  bool IsLoopback() const;
  std::string ToString() const;  // Numeric, as in 127.0.0.1:9790 or [::1]:9790.

  sockaddr_storage storage{};
  socklen_t size = 0;
};

// HOST is a name, an IPv4 address, or an IPv6 address in brackets.
absl::StatusOr<std::vector<TcpAddress>> ResolveTcpAddress(std::string_view host_port);

// Refuses addresses at which other machines could read and alter plaintext calls.
absl::Status RequireLoopback(std::span<const TcpAddress> addresses);

// Tries to bind each address, because gRPC and the HTTP server do not return why they cannot.
// Leaves out those that this machine lacks, such as ::1 for localhost, unless that is all of them.
absl::StatusOr<std::vector<std::string>> BindableAddresses(std::span<const TcpAddress> addresses);

}  // namespace pathseal::server
