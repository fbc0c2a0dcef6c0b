#include "server/listeners/tls_port.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <utility>
#include <vector>

#include "absl/log/check.h"
#include "absl/strings/str_replace.h"
#include "base/address.h"
#include "base/status.h"
#include "server/listeners/handshakes.h"

namespace pathseal::server {
namespace {

// A client speaks at once. Those that stay silent are dropped, the oldest first.
constexpr long kMostSilent = 256;
constexpr auto kLongestSilence = std::chrono::seconds(10);

// RFC 8446, section 5.1. The header is a type, a version and a length.
constexpr size_t kRecordHeader = 5, kLongestRecord = 1 << 14;
constexpr uint8_t kHandshakeRecord = 22;

void SetOption(const Descriptor& socket, int level, int name, int value) {
  setsockopt(socket.get(), level, name, &value, sizeof value);
}

absl::StatusOr<Descriptor> ListenAt(const std::string& text) {
  ASSIGN_OR_RETURN(const std::vector<TcpAddress> found, ResolveTcpAddress(text));
  const TcpAddress& address = found.front();
  Descriptor port(socket(address.storage.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  SetOption(port, SOL_SOCKET, SO_REUSEADDR, 1);
  SetOption(port, IPPROTO_IPV6, IPV6_V6ONLY, 0);
  if (port.get() < 0 || bind(port.get(), address.get(), address.size) != 0 ||
      listen(port.get(), SOMAXCONN) != 0) {
    return absl::ErrnoToStatus(errno, "cannot listen on " + text);
  }
  return port;
}

}  // namespace

absl::StatusOr<std::unique_ptr<TlsPort>> TlsPort::Open(
    const std::string& address, std::unique_ptr<grpc::experimental::PassiveListener> listener) {
  // As on gRPC's own ports, 0.0.0.0 stands for IPv6 too where the machine has that.
  absl::StatusOr<Descriptor> socket = ListenAt(
      address.starts_with("0.0.0.0:") ? "[::]" + address.substr(address.find(':')) : address);
  if (!socket.ok()) socket = ListenAt(address);
  RETURN_IF_ERROR(socket.status());
  return std::unique_ptr<TlsPort>(new TlsPort(*std::move(socket), std::move(listener)));
}

TlsPort::TlsPort(Descriptor socket, std::unique_ptr<grpc::experimental::PassiveListener> listener)
    : socket_(std::move(socket)),
      listener_(std::move(listener)),
      thread_([this](const std::stop_token& stop) { Run(stop); }) {}

TlsPort::~TlsPort() {
  thread_.request_stop();
  shutdown(socket_.get(), SHUT_RDWR);  // Which ends the thread's poll.
}

void TlsPort::Run(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    std::vector<pollfd> sockets;
    sockets.reserve(silent_.size() + 1);
    for (const Newcomer& each : silent_) sockets.push_back({each.socket.get(), POLLIN});
    sockets.push_back({socket_.get(), POLLIN});
    poll(sockets.data(), sockets.size(), silent_.empty() ? -1 : 1000);
    for (size_t i = 0; i < silent_.size(); ++i) {
      if (sockets[i].revents != 0) Look(silent_[i]);
      if (silent_[i].deadline < std::chrono::steady_clock::now()) GiveUp(silent_[i]);
    }
    std::erase_if(silent_, [](const Newcomer& each) { return each.socket.get() < 0; });
    if (sockets.back().revents != 0) Accept();
  }
}

void TlsPort::Accept() {
  TcpAddress peer{.size = sizeof peer.storage};
  Descriptor connection(accept4(socket_.get(), reinterpret_cast<sockaddr*>(&peer.storage),
                                &peer.size, SOCK_NONBLOCK | SOCK_CLOEXEC));
  if (connection.get() < 0) {
    if (errno == EMFILE || errno == ENFILE)
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    return;
  }
  SetOption(connection, IPPROTO_TCP, TCP_NODELAY, 1);
  if (std::ssize(silent_) >= std::min(kMostSilent, sysconf(_SC_OPEN_MAX) / 8)) {
    GiveUp(silent_.front());
    silent_.pop_front();
  }
  std::string address = peer.ToString();
  if (address.starts_with("[::ffff:")) absl::StrReplaceAll({{"[::ffff:", ""}, {"]", ""}}, &address);
  silent_.push_back({std::move(connection), std::move(address),
                     std::chrono::steady_clock::now() + kLongestSilence});
}

// One that has not said a word, such as a probe of the port, has begun no handshake.
void TlsPort::GiveUp(Newcomer& newcomer) {
  const Descriptor connection = std::move(newcomer.socket);
  if (connection.get() >= 0 && newcomer.awaited > 1)
    ReportFailedHandshake(newcomer.address, "its hello did not arrive whole");
}

void TlsPort::Look(Newcomer& newcomer) {
  std::array<uint8_t, kRecordHeader + kLongestRecord> bytes;
  const ssize_t size = recv(newcomer.socket.get(), bytes.data(), bytes.size(), MSG_PEEK);
  if (std::cmp_less(size, newcomer.awaited)) return GiveUp(newcomer);  // It has hung up.
  const ByteView start = std::span(bytes).first(size);
  newcomer.awaited = kRecordHeader + (start.size() < kRecordHeader ? 0 : start[3] << 8 | start[4]);
  if (start[0] != kHandshakeRecord || newcomer.awaited > bytes.size()) {
    const Descriptor ending = std::move(newcomer.socket);
    ReportFailedHandshake(newcomer.address, "it does not speak TLS");
  } else if (start.size() < newcomer.awaited) {
    SetOption(newcomer.socket, SOL_SOCKET, SO_RCVLOWAT, newcomer.awaited);
  } else {
    SetOption(newcomer.socket, SOL_SOCKET, SO_RCVLOWAT, 1);
    ExpectHandshake(start.subspan(kRecordHeader), newcomer.address);
    CHECK_OK(listener_->AcceptConnectedFd(newcomer.socket.Release()));
  }
}

}  // namespace pathseal::server
