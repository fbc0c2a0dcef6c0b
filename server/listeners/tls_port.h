// Accepts the connections of a port with TLS, and hands them to gRPC once their first record has
// arrived. See handshakes.h for why gRPC does not accept them itself.
#pragma once

#include <chrono>
#include <deque>
#include <memory>
#include <string>
#include <thread>

#include "absl/status/statusor.h"
#include "base/descriptor.h"
#include "grpcpp/passive_listener.h"

namespace pathseal::server {

class TlsPort {
 public:
  // `address` is a numeric HOST:PORT, and the listener's server has started.
  static absl::StatusOr<std::unique_ptr<TlsPort>> Open(
      const std::string& address, std::unique_ptr<grpc::experimental::PassiveListener> listener);
  ~TlsPort();

 private:
  struct Newcomer {
    Descriptor socket;
    std::string address;
    std::chrono::steady_clock::time_point deadline;
    size_t awaited = 1;  // Bytes. Until they have come, poll is silent.
  };

  TlsPort(Descriptor socket, std::unique_ptr<grpc::experimental::PassiveListener> listener);

  void Run(const std::stop_token& stop);
  void Accept();
  void Look(Newcomer& newcomer);
  static void GiveUp(Newcomer& newcomer);

  const Descriptor socket_;
  const std::unique_ptr<grpc::experimental::PassiveListener> listener_;
  std::deque<Newcomer> silent_;  // Oldest first.
  std::jthread thread_;
};

}  // namespace pathseal::server
