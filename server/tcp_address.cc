#include "server/tcp_address.h"

#include <netdb.h>
#include <netinet/in.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"

namespace pathseal::server {
namespace {

const sockaddr* AsSockaddr(const TcpAddress& address) {
  return reinterpret_cast<const sockaddr*>(&address.storage);
}

// Returns errno, or 0.
int TryBind(const TcpAddress& address) {
  const int fd = socket(address.storage.ss_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (fd < 0) return errno;
  const absl::Cleanup closer = [fd] { close(fd); };
  const int on = 1;  // Connections of an earlier server may linger.
  setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  return bind(fd, AsSockaddr(address), address.size) == 0 ? 0 : errno;
}

}  // namespace

bool TcpAddress::IsLoopback() const {
  if (storage.ss_family == AF_INET) {
    return ntohl(reinterpret_cast<const sockaddr_in&>(storage).sin_addr.s_addr) >> 24 == 127;
  }
  const in6_addr& ip = reinterpret_cast<const sockaddr_in6&>(storage).sin6_addr;
  return IN6_IS_ADDR_LOOPBACK(&ip) || (IN6_IS_ADDR_V4MAPPED(&ip) && ip.s6_addr[12] == 127);
}

std::string TcpAddress::ToString() const {
  char host[NI_MAXHOST] = "", port[NI_MAXSERV] = "";
  getnameinfo(AsSockaddr(*this), size, host, sizeof host, port, sizeof port,
              NI_NUMERICHOST | NI_NUMERICSERV);
  return storage.ss_family == AF_INET6 ? absl::StrCat("[", host, "]:", port)
                                       : absl::StrCat(host, ":", port);
}

absl::StatusOr<std::vector<TcpAddress>> ResolveTcpAddress(std::string_view host_port) {
  const size_t colon = host_port.rfind(':');
  std::string_view host = host_port.substr(0, colon);
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  if (bracketed) host = host.substr(1, host.size() - 2);
  uint32_t port = 0;
  if (colon == std::string_view::npos || host.empty() ||
      (!bracketed && host.find_first_of(":[]") != std::string_view::npos) ||
      !absl::SimpleAtoi(host_port.substr(colon + 1), &port) || port < 1 || port > 65535) {
    return absl::InvalidArgumentError(
        "expected HOST:PORT with a port from 1 to 65535, such as 127.0.0.1:9791 or [::1]:9791");
  }

  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  const int error =
      getaddrinfo(std::string(host).c_str(), absl::StrCat(port).c_str(), &hints, &found);
  if (error != 0) {
    return absl::NotFoundError(absl::StrCat("cannot resolve the host: ", gai_strerror(error)));
  }
  std::vector<TcpAddress> addresses;
  for (const addrinfo* each = found; each != nullptr; each = each->ai_next) {
    TcpAddress address{.size = each->ai_addrlen};
    std::memcpy(&address.storage, each->ai_addr, each->ai_addrlen);
    if (std::ranges::count(addresses, address.ToString(), &TcpAddress::ToString) == 0) {
      addresses.push_back(address);
    }
  }
  freeaddrinfo(found);
  return addresses;
}

absl::Status RequireLoopback(std::span<const TcpAddress> addresses) {
  const auto outside = std::ranges::find(addresses, false, &TcpAddress::IsLoopback);
  if (outside == addresses.end()) return absl::OkStatus();
  return absl::FailedPreconditionError(absl::StrCat(
      outside->ToString(),
      " is not a loopback address, and without TLS anyone on the network could forge "
      "verdicts; give --tls-cert and --tls-key, or --allow-plaintext if you trust that network"));
}

absl::StatusOr<std::vector<std::string>> BindableAddresses(std::span<const TcpAddress> addresses) {
  std::vector<std::string> bindable;
  absl::Status last_failure;
  for (const TcpAddress& address : addresses) {
    const int error = TryBind(address);
    if (error == 0) {
      bindable.push_back(address.ToString());
      continue;
    }
    last_failure = absl::ErrnoToStatus(error, "cannot listen");
    if (error != EADDRNOTAVAIL && error != EAFNOSUPPORT) return last_failure;
  }
  if (bindable.empty()) return last_failure;
  return bindable;
}

}  // namespace pathseal::server
