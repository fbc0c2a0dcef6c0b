// When a call is tried again, and where. Private to the library.
#pragma once

#include <grpcpp/grpcpp.h>

#include <chrono>
#include <optional>

#include "absl/status/status.h"
#include "google/protobuf/descriptor.h"

namespace pathseal::client {

using Deadline = std::chrono::system_clock::time_point;

// The tries of one call. A call may have run before its answer was lost, so only those that their
// definitions mark as idempotent are repeated freely: while the server is away, stopping or
// overloaded. A server that stops also cancels the calls that it has not read yet.
class Tries {
 public:
  // A choosy call needs router keys, and has replicas to choose from.
  Tries(const google::protobuf::Descriptor& request, bool is_choosy,
        std::chrono::milliseconds retry_for, Deadline deadline);

  // Whether the next try is only for replicas that have router keys. If gRPC finds none, it cannot
  // say why, so the try after that asks any replica.
  bool wants_router_keys() const { return wants_router_keys_; }

  // A call that may not be repeated must not meet a closed port. So each try first waits for an
  // answer to GetServerInfo, and then for its connection. It is repeated only if a server that
  // stops has refused it.
  bool needs_probe() const { return !is_repeatable_ && retry_for_.count() > 0; }

  void GiveUpOnOverload() { outlasts_overload_ = false; }

  Deadline deadline() const { return deadline_; }

  // How long to wait before the next try, after one that ended so. Empty if there is to be none.
  std::optional<std::chrono::milliseconds> PauseAfter(const grpc::Status& status,
                                                      const grpc::ClientContext& context);

  // Whether a failure may pass by itself.
  static bool MayPass(const absl::Status& status);

 private:
  const bool is_repeatable_, is_choosy_;
  const std::chrono::milliseconds retry_for_;
  const Deadline deadline_;
  std::optional<Deadline> end_;  // From the first failure on.
  std::chrono::milliseconds pause_{25};
  // Answers that router keys are missing, and not merely on their way. Among replicas, the first
  // may come from one that was asked by chance.
  int outages_left_;
  bool wants_router_keys_;
  bool outlasts_overload_ = true;
};

}  // namespace pathseal::client
