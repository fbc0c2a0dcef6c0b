// The requests that `bench` sends, and the answers that it expects.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "client/cli/api.h"

namespace pathseal::cli {

class Workload {
 public:
  // Signing and ECDH store keys named bench-... on the server, until the workload is destroyed.
  static absl::StatusOr<std::unique_ptr<Workload>> Create(const client::Client& client,
                                                          const BenchOptions& options);
  virtual ~Workload() = default;

  // Sends one of the prepared requests, which take turns. A batch of one is a unary call.
  // Fails on a wrong answer. Thread-safe.
  virtual absl::Status Call(const client::Client& client, size_t turn) = 0;

  // Makes the checks that would have slowed the run. Returns how many items were checked in all.
  virtual absl::StatusOr<uint64_t> FinishChecks() = 0;
};

}  // namespace pathseal::cli
