#include "rpki/rtr/connection.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <system_error>

#include "absl/log/check.h"
#include "absl/strings/str_cat.h"
#include "base/address.h"
#include "base/status.h"

namespace pathseal::rpki::rtr {
namespace {

constexpr std::chrono::seconds kConnectTimeout(5);

// Not absl::ErrnoToStatus, whose codes would pass for a deadline or an interrupt.
absl::Status SocketError(std::string_view action, int error) {
  return absl::UnavailableError(absl::StrCat(action, ": ", std::generic_category().message(error)));
}

// Finds a cache that has vanished within two minutes, long before the next refresh would.
void KeepAlive(int socket) {
  const auto set = [socket](int level, int option, int value) {
    setsockopt(socket, level, option, &value, sizeof value);
  };
  set(SOL_SOCKET, SO_KEEPALIVE, 1);
  set(IPPROTO_TCP, TCP_KEEPIDLE, 60);
  set(IPPROTO_TCP, TCP_KEEPINTVL, 10);
  set(IPPROTO_TCP, TCP_KEEPCNT, 6);
}

absl::StatusOr<Descriptor> Connect(const TcpAddress& address, const Interrupt& interrupt) {
  Descriptor fd(socket(address.storage.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  if (fd.get() < 0 ||
      (connect(fd.get(), address.get(), address.size) != 0 && errno != EINPROGRESS)) {
    return SocketError("cannot connect", errno);
  }
  absl::Status status = interrupt.Wait(fd.get(), POLLOUT, Clock::now() + kConnectTimeout);
  if (absl::IsCancelled(status)) return status;
  int error = ETIMEDOUT;
  socklen_t size = sizeof error;
  if (status.ok()) getsockopt(fd.get(), SOL_SOCKET, SO_ERROR, &error, &size);
  if (error != 0) return SocketError("cannot connect", error);
  KeepAlive(fd.get());
  return fd;
}

}  // namespace

Interrupt::Interrupt() : event_(eventfd(0, EFD_CLOEXEC)) { PCHECK(event_.get() >= 0); }

void Interrupt::Raise() { eventfd_write(event_.get(), 1); }

absl::Status Interrupt::Wait(int fd, int16_t events, Clock::time_point deadline) const {
  while (true) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
    std::array<pollfd, 2> fds = {{{event_.get(), POLLIN}, {fd, events}}};
    poll(fds.data(), fds.size(), std::clamp<int64_t>(left.count(), 0, INT32_MAX));
    if (fds[0].revents != 0) return absl::CancelledError();
    // Before the socket, so that a cache which never stops talking cannot put a deadline off.
    if (left.count() <= 0) return absl::DeadlineExceededError("the cache does not answer");
    if (fds[1].revents != 0) return absl::OkStatus();
  }
}

absl::StatusOr<Connection> Connection::Open(const HostPort& address, const Interrupt& interrupt) {
  ASSIGN_OR_RETURN(const std::vector<TcpAddress> found, address.Resolve());
  absl::Status status;
  for (const TcpAddress& each : found) {
    absl::StatusOr<Descriptor> socket = Connect(each, interrupt);
    if (socket.ok()) return Connection(*std::move(socket), interrupt);
    status = socket.status();
    if (absl::IsCancelled(status)) break;
  }
  return status;
}

absl::Status Connection::Send(std::string_view bytes, Clock::time_point deadline) {
  while (!bytes.empty()) {
    RETURN_IF_ERROR(interrupt_->Wait(socket_.get(), POLLOUT, deadline));
    const ssize_t size = send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (size >= 0) {
      bytes.remove_prefix(size);
    } else if (errno != EAGAIN && errno != EINTR) {
      return SocketError("the connection broke", errno);
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<size_t> Connection::Receive(std::span<uint8_t> buffer, Clock::time_point deadline) {
  while (true) {
    RETURN_IF_ERROR(interrupt_->Wait(socket_.get(), POLLIN, deadline));
    const ssize_t size = recv(socket_.get(), buffer.data(), buffer.size(), 0);
    if (size > 0) return size;
    if (size == 0) return absl::UnavailableError("the cache closed the connection");
    if (errno != EAGAIN && errno != EINTR) return SocketError("the connection broke", errno);
  }
}

}  // namespace pathseal::rpki::rtr
