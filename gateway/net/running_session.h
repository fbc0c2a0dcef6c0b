// A Session with its sockets.
#pragma once

#include <memory>
#include <vector>

#include "asio/io_context.hpp"
#include "gateway/net/socket.h"
#include "gateway/session/session.h"

namespace pathseal::gateway {

class RunningSession : public std::enable_shared_from_this<RunningSession> {
 public:
  RunningSession(asio::io_context& io, Hub& hub, const SessionConfig& config);

  void Accept(asio::ip::tcp::socket socket, Side side);

  // Has it take a turn, after the work that is waiting already.
  void Wake();

  void Stop(const Fault& fault);

  Session& session() { return session_; }

 private:
  std::shared_ptr<Socket> Attach(asio::ip::tcp::socket socket, std::shared_ptr<Link> link);
  void ServeSockets();

  asio::io_context& io_;
  Session session_;
  std::vector<std::shared_ptr<Socket>> sockets_;
  bool is_woken_ = false;
};

}  // namespace pathseal::gateway
