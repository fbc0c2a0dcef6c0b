#include "base/address.h"

#include <netdb.h>
#include <netinet/in.h>
#include <sys/un.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "base/descriptor.h"
#include "base/status.h"

namespace pathseal {
namespace {

int Knock(const sockaddr* address, socklen_t size) {
  const Descriptor trial(socket(address->sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (trial.get() < 0) return errno;
  const timeval patience{.tv_sec = 1};
  setsockopt(trial.get(), SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
  // EAGAIN means that the queue of a socket's listener is full.
  return connect(trial.get(), address, size) == 0 || errno == EAGAIN ? 0 : errno;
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
  getnameinfo(get(), size, host, sizeof host, port, sizeof port, NI_NUMERICHOST | NI_NUMERICSERV);
  return storage.ss_family == AF_INET6 ? absl::StrCat("[", host, "]:", port)
                                       : absl::StrCat(host, ":", port);
}

absl::StatusOr<HostPort> HostPort::Parse(std::string_view text) {
  const size_t colon = text.rfind(':');
  std::string_view host = text.substr(0, colon);
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  if (bracketed) host = host.substr(1, host.size() - 2);
  uint32_t port = 0;
  if (colon == std::string_view::npos || host.empty() ||
      !std::ranges::all_of(host, absl::ascii_isgraph) ||
      (!bracketed && host.find_first_of(":[]") != std::string_view::npos) ||
      !absl::SimpleAtoi(text.substr(colon + 1), &port) || port < 1 || port > UINT16_MAX) {
    return BadInput(
        "expected HOST:PORT with a port from 1 to 65535, such as 127.0.0.1:9791 or [::1]:9791");
  }
  return HostPort{std::string(host), static_cast<uint16_t>(port)};
}

absl::StatusOr<std::vector<TcpAddress>> HostPort::Resolve() const {
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int error = getaddrinfo(host.c_str(), absl::StrCat(port).c_str(), &hints, &found)) {
    return absl::UnavailableError(absl::StrCat("cannot resolve the host: ", gai_strerror(error)));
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

absl::StatusOr<std::vector<TcpAddress>> ResolveTcpAddress(std::string_view host_port) {
  ASSIGN_OR_RETURN(const HostPort parsed, HostPort::Parse(host_port));
  return parsed.Resolve();
}

int TryToConnect(const TcpAddress& address) { return Knock(address.get(), address.size); }

int TryToConnect(const std::string& socket_path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  socket_path.copy(address.sun_path, sizeof address.sun_path - 1);
  return Knock(reinterpret_cast<const sockaddr*>(&address), sizeof address);
}

}  // namespace pathseal
