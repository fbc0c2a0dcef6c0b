// HOST:PORT, the addresses that it stands for, and whether anything listens there.
#pragma once

#include <sys/socket.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace pathseal {

struct TcpAddress {
  bool IsLoopback() const;
  std::string ToString() const;  // Numeric, as in 127.0.0.1:9790 or [::1]:9790.
  const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&storage); }

  sockaddr_storage storage{};
  socklen_t size = 0;
};

struct HostPort {
  // HOST is a name, an IPv4 address, or an IPv6 address in brackets. The error does not quote it.
  static absl::StatusOr<HostPort> Parse(std::string_view text);

  // Without repeats. UNAVAILABLE if the name has none.
  absl::StatusOr<std::vector<TcpAddress>> Resolve() const;

  std::string host;
  uint16_t port = 0;
};

// Both of those steps.
absl::StatusOr<std::vector<TcpAddress>> ResolveTcpAddress(std::string_view host_port);

// Both connect and hang up, within a second. They return errno, or 0 if something listens.
int TryToConnect(const TcpAddress& address);
int TryToConnect(const std::string& socket_path);

}  // namespace pathseal
