#include "gateway/net/listener.h"

#include <chrono>
#include <utility>

#include "absl/log/log.h"
#include "base/status.h"
#include "gateway/net/socket.h"
#include "gateway/net/socket_options.h"

namespace pathseal::gateway {

Listener::Listener(asio::io_context& io, Endpoint endpoint, OnConnection on_connection)
    : endpoint_(std::move(endpoint)),
      on_connection_(std::move(on_connection)),
      acceptor_(io),
      pause_(io) {}

absl::Status Listener::Meet(const ListenerNeeds& needs) {
  return At("cannot listen on " + endpoint_.ToString(), Apply(needs));
}

// Passwords come first, so that no connection is made without its own.
absl::Status Listener::Apply(const ListenerNeeds& needs) {
  const bool is_new = !acceptor_.is_open();
  asio::error_code error;
  if (is_new) RETURN_IF_ERROR(ToStatus(acceptor_.open(ToAsio(endpoint_).protocol(), error)));
  const int fd = acceptor_.native_handle();
  RETURN_IF_ERROR(AllowBinding(fd, endpoint_.afi(), needs.is_transparent));
  for (const auto& [address, password] : needs.passwords)
    RETURN_IF_ERROR(SetPassword(fd, address, password));
  for (const auto& [address, password] : std::exchange(passwords_, needs.passwords)) {
    if (!passwords_.contains(address)) RETURN_IF_ERROR(SetPassword(fd, address, ""));
  }
  if (!is_new) return absl::OkStatus();
  RETURN_IF_ERROR(PrepareListener(fd, endpoint_.afi()));
  if (acceptor_.bind(ToAsio(endpoint_), error) == asio::error::address_in_use) {
    return absl::UnavailableError(
        "it is in use; a router that has this port on every address must move to another");
  }
  RETURN_IF_ERROR(ToStatus(error));
  RETURN_IF_ERROR(ToStatus(acceptor_.listen(asio::socket_base::max_listen_connections, error)));
  Accept();
  return absl::OkStatus();
}

void Listener::Accept() {
  acceptor_.async_accept(
      [weak = weak_from_this()](const asio::error_code& error, asio::ip::tcp::socket socket) {
        const std::shared_ptr<Listener> self = weak.lock();
        if (self == nullptr) return;
        if (!error) {
          self->on_connection_(std::move(socket));
          return self->Accept();
        }
        // Such as too many open files, which trying again at once would not mend.
        LOG_EVERY_N_SEC(ERROR, 10)
            << "Cannot accept on " << self->endpoint_.ToString() << ": " << error.message();
        self->pause_.expires_after(std::chrono::milliseconds(200));
        self->pause_.async_wait([weak](const asio::error_code&) {
          if (const auto paused = weak.lock()) paused->Accept();
        });
      });
}

}  // namespace pathseal::gateway
