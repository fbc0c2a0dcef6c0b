#include "gateway/net/socket.h"

#include <array>
#include <chrono>
#include <utility>

#include "base/status.h"
#include "gateway/net/socket_options.h"

namespace pathseal::gateway {
namespace {

using asio::ip::tcp;

// Closing with bytes unread resets the connection, which could cost the peer our NOTIFICATION. So a
// closed link is read to its end, for this long at most.
constexpr auto kLinger = std::chrono::minutes(5);  // A slow reader has a backlog to take first.

constexpr size_t kBytesPerRead = 128 << 10;

}  // namespace

tcp::endpoint ToAsio(const Endpoint& endpoint) {
  return {asio::ip::make_address(endpoint.host()), endpoint.port};
}

Endpoint FromAsio(const tcp::endpoint& endpoint) {
  const asio::ip::address address = endpoint.address();
  return {std::string(address.is_v4() ? AsString(address.to_v4().to_bytes())
                                      : AsString(address.to_v6().to_bytes())),
          endpoint.port()};
}

absl::Status ToStatus(const asio::error_code& error) {
  return error ? absl::UnavailableError(error.message()) : absl::OkStatus();
}

absl::Status PrepareSocket(tcp::socket& socket, const SessionConfig& config, Side side) {
  asio::error_code error;
  RETURN_IF_ERROR(ToStatus(socket.non_blocking(true, error)));
  RETURN_IF_ERROR(ToStatus(socket.set_option(tcp::no_delay(true), error)));
  // The router may have TTL security of its own.
  if (side == Side::kRouter)
    return LimitHops(socket.native_handle(), config.inside.afi(), UINT8_MAX, false);
  return LimitHops(socket.native_handle(), config.outside.afi(), config.hops, config.ttl_security);
}

Socket::Socket(tcp::socket socket, std::shared_ptr<Link> link, std::function<void()> wake)
    : socket_(std::move(socket)),
      linger_(socket_.get_executor()),
      link_(std::move(link)),
      wake_(std::move(wake)) {}

absl::Status Socket::Open(const SessionConfig& config) {
  const bool is_inside = link_->side == Side::kRouter;
  const Endpoint own{(is_inside ? config.inside : config.outside).address};
  asio::error_code error;
  RETURN_IF_ERROR(ToStatus(socket_.open(ToAsio(own).protocol(), error)));
  RETURN_IF_ERROR(PrepareSocket(socket_, config, link_->side));
  RETURN_IF_ERROR(
      AllowBinding(socket_.native_handle(), own.afi(), is_inside && config.is_transparent()));
  if (!is_inside && !config.password.empty()) {
    RETURN_IF_ERROR(
        SetPassword(socket_.native_handle(), config.neighbour.address, config.password));
  }
  return ToStatus(socket_.bind(ToAsio(own), error));
}

void Socket::Connect(const SessionConfig& config) {
  if (const absl::Status status = Open(config); !status.ok())
    return End(std::string(status.message()));
  socket_.async_connect(ToAsio(link_->side == Side::kRouter ? config.router : config.neighbour),
                        [self = shared_from_this()](const asio::error_code& error) {
                          if (error) return self->End(error.message());
                          self->link_->connected = true;
                          self->wake_();
                        });
}

void Socket::End(std::string why) {
  link_->ended = std::move(why);
  wake_();
}

void Socket::Serve() {
  if (!socket_.is_open()) return;
  if (link_->connected) {
    Write();
    Read();
  }
  if (!link_->closed) return;
  if (link_->bytes_sent == 0 || (link_->ended && link_->output.empty())) return Abort();
  asio::error_code ignored;
  if (link_->output.empty()) std::ignore = socket_.shutdown(tcp::socket::shutdown_send, ignored);
  if (std::exchange(lingering_, true)) return;
  linger_.expires_after(kLinger);
  linger_.async_wait([self = shared_from_this()](const asio::error_code&) { self->Abort(); });
}

void Socket::Abort() {
  asio::error_code ignored;
  linger_.cancel();
  std::ignore = socket_.close(ignored);
}

void Socket::Write() {
  std::string& output = link_->output;
  if (writing_ || output.empty()) return;
  asio::error_code error;
  const size_t sent = socket_.write_some(asio::buffer(output), error);
  link_->bytes_sent += sent;
  output.erase(0, sent);
  if (error && error != asio::error::would_block) output.clear();  // Reading will tell why.
  if (sent > 0 || output.empty()) wake_();                         // There is room for more.
  if (output.empty()) return;
  writing_ = true;
  socket_.async_wait(tcp::socket::wait_write, [self = shared_from_this()](const asio::error_code&) {
    self->writing_ = false;
    self->Serve();
  });
}

// It waits until there is something, and then reads once, so all sockets can share one buffer.
void Socket::Read() {
  if (reading_ || link_->ended || !(link_->wants_input || link_->closed)) return;
  reading_ = true;
  socket_.async_wait(tcp::socket::wait_read, [self = shared_from_this()](asio::error_code error) {
    static std::array<char, kBytesPerRead> buffer;
    self->reading_ = false;
    Link& link = *self->link_;
    const size_t size = error ? 0 : self->socket_.read_some(asio::buffer(buffer), error);
    if (error && error != asio::error::would_block) {
      link.ended = error == asio::error::eof ? "it closed the connection" : error.message();
    }
    if (link.closed) return self->Serve();
    link.input.append(buffer.data(), size);
    self->wake_();
  });
}

}  // namespace pathseal::gateway
