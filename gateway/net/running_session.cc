#include "gateway/net/running_session.h"

#include <algorithm>
#include <utility>

#include "absl/log/log.h"
#include "asio/post.hpp"
#include "gateway/net/socket_options.h"

namespace pathseal::gateway {

RunningSession::RunningSession(asio::io_context& io, Hub& hub, const SessionConfig& config)
    : io_(io),
      session_(
          hub, config, [this] { Wake(); },
          [this](std::shared_ptr<Link> link) {
            Attach(asio::ip::tcp::socket(io_), std::move(link))->Connect(session_.config());
          }) {}

std::shared_ptr<Socket> RunningSession::Attach(asio::ip::tcp::socket socket,
                                               std::shared_ptr<Link> link) {
  const auto wake = [weak = weak_from_this()] {
    if (const auto self = weak.lock()) self->Wake();
  };
  return sockets_.emplace_back(std::make_shared<Socket>(std::move(socket), std::move(link), wake));
}

void RunningSession::Accept(asio::ip::tcp::socket socket, Side side) {
  const SessionConfig& config = session_.config();
  absl::Status status = PrepareSocket(socket, config, side);
  if (side == Side::kNeighbour && config.ttl_security) {
    status.Update(CheckFirstHops(socket.native_handle(), config.outside.afi(), config.hops));
  }
  if (!status.ok()) {
    LOG_EVERY_N_SEC(WARNING, 1) << "Session " << config.name << ": closed a connection of "
                                << NameOf(side) << ": " << status.message();
    return;
  }
  Attach(std::move(socket), session_.Accept(side, Clock::now()));
  Wake();
}

void RunningSession::Wake() {
  if (std::exchange(is_woken_, true)) return;
  asio::post(io_, [weak = weak_from_this()] {
    const std::shared_ptr<RunningSession> self = weak.lock();
    if (self == nullptr) return;
    self->is_woken_ = false;
    self->session_.Turn(Clock::now());
    self->ServeSockets();
  });
}

void RunningSession::Stop(const Fault& fault) {
  session_.Stop(fault);
  ServeSockets();
}

void RunningSession::ServeSockets() {
  for (const std::shared_ptr<Socket>& socket : sockets_) socket->Serve();
  std::erase_if(sockets_, [](const std::shared_ptr<Socket>& socket) { return socket->is_over(); });
  // A peer that never hangs up must not use up the descriptors. Those that carried least go first.
  constexpr size_t kMostSockets = 8;  // Four at most are not closed.
  while (sockets_.size() > kMostSockets) {
    const auto least =
        std::ranges::min_element(sockets_, {}, [](const std::shared_ptr<Socket>& socket) {
          return std::pair(!socket->link().closed, socket->link().bytes_sent);
        });
    (*least)->Abort();
    sockets_.erase(least);
  }
}

}  // namespace pathseal::gateway
