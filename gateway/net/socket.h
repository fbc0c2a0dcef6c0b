// Moves the bytes of one Link.
#pragma once

#include <functional>
#include <memory>

#include "absl/status/status.h"
#include "asio/ip/tcp.hpp"
#include "asio/steady_timer.hpp"
#include "gateway/config/config.h"
#include "gateway/session/link.h"

namespace pathseal::gateway {

asio::ip::tcp::endpoint ToAsio(const Endpoint& endpoint);
Endpoint FromAsio(const asio::ip::tcp::endpoint& endpoint);
absl::Status ToStatus(const asio::error_code& error);

// For a connection that this side has made, or is about to get.
absl::Status PrepareSocket(asio::ip::tcp::socket& socket, const SessionConfig& config, Side side);

// It keeps itself alive after its link is closed, until the last bytes have left.
class Socket : public std::enable_shared_from_this<Socket> {
 public:
  // `wake` runs when the link has changed.
  Socket(asio::ip::tcp::socket socket, std::shared_ptr<Link> link, std::function<void()> wake);

  // For an outgoing link.
  void Connect(const SessionConfig& config);

  // After the session may have changed the link.
  void Serve();

  // Without waiting for the last bytes.
  void Abort();

  const Link& link() const { return *link_; }
  bool is_over() const { return link_->closed && !socket_.is_open(); }

 private:
  absl::Status Open(const SessionConfig& config);
  void Write();
  void Read();
  void End(std::string why);

  asio::ip::tcp::socket socket_;
  asio::steady_timer linger_;
  const std::shared_ptr<Link> link_;
  const std::function<void()> wake_;
  bool reading_ = false, writing_ = false, lingering_ = false;
};

}  // namespace pathseal::gateway
