// The gRPC channels to a server, or to its replicas. Private to the client library.
#pragma once

#include <grpcpp/grpcpp.h>

#include <memory>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "client/client.h"

namespace pathseal::client {

struct Channels {
  absl::Status status;  // Why the settings are unusable. The channels then lead nowhere.
  bool is_plaintext_tcp = false;
  bool has_replicas = false;
  std::shared_ptr<grpc::Channel> general;
  // Leaves out the replicas that lack live router keys, for calls that need those.
  std::shared_ptr<grpc::Channel> validation;
};

// Takes an address and TLS as Client does.
Channels OpenChannels(const absl::StatusOr<std::string>& address,
                      const std::optional<TlsOptions>& tls);

inline absl::Status FromGrpc(const grpc::Status& status) {
  return {static_cast<absl::StatusCode>(status.error_code()), status.error_message()};
}

// A watch has no good end.
inline absl::Status EndOfWatch(const grpc::Status& status) {
  return status.ok() ? absl::UnavailableError("the server ended the watch") : FromGrpc(status);
}

}  // namespace pathseal::client
