// A listening socket, which sessions may share.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "asio/io_context.hpp"
#include "asio/ip/tcp.hpp"
#include "asio/steady_timer.hpp"
#include "gateway/config/config.h"

namespace pathseal::gateway {

struct ListenerNeeds {
  bool is_transparent = false;
  std::map<std::string, std::string> passwords;  // By the neighbour's address. Secret.
};

class Listener : public std::enable_shared_from_this<Listener> {
 public:
  using OnConnection = std::function<void(asio::ip::tcp::socket)>;

  Listener(asio::io_context& io, Endpoint endpoint, OnConnection on_connection);

  // Starts to listen, or brings it up to date. Errors name the endpoint.
  absl::Status Meet(const ListenerNeeds& needs);

 private:
  absl::Status Apply(const ListenerNeeds& needs);
  void Accept();

  const Endpoint endpoint_;
  const OnConnection on_connection_;
  asio::ip::tcp::acceptor acceptor_;
  asio::steady_timer pause_;
  std::map<std::string, std::string> passwords_;
};

}  // namespace pathseal::gateway
