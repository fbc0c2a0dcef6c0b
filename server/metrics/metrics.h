// The server's Prometheus metrics, and the HTTP page that shows them.
#pragma once

#include <chrono>
#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "engine/call.h"
#include "engine/engine.h"
#include "engine/paths/validate.h"
#include "rpki/router_keys.h"
#include "server/access/access.h"

namespace pathseal::server {

enum class Operation { kSign, kVerify, kEcdh, kPathSign, kPathValidate };

// Thread-safe. Everything is counted once per batch, and every series exists from the start.
class Metrics {
 public:
  // The first three are read at each scrape, and must outlive this.
  Metrics(const engine::Engine& engine, const rpki::RouterKeys& router_keys, const Access& access,
          std::vector<std::string_view> methods);
  ~Metrics();

  // Serves /metrics on numeric HOST:PORT addresses, until this is destroyed.
  absl::Status Listen(std::span<const std::string> addresses);

  // Counts a batch of `items` and hands its result on. If it failed as a whole, all are errors.
  template <class Result>
  absl::StatusOr<Result> Counted(Operation operation, size_t items, absl::StatusOr<Result> result) {
    if (!result.ok()) {
      CountFailedBatch(operation, items);
    } else if constexpr (requires { result->tallies; }) {
      CountBatch(operation, items, result->tallies);
    } else {
      CountBatch(operation, items, {&result->tally, 1});
    }
    return result;
  }

  void CountHops(const engine::HopTally& hops);

  // `method` is a position in the constructor's list.
  void CountRequest(size_t method, absl::StatusCode code, std::chrono::nanoseconds duration);

 private:
  class Page;

  void CountBatch(Operation operation, size_t items, std::span<const engine::Tally> tallies);
  void CountFailedBatch(Operation operation, size_t items);

  const std::shared_ptr<Page> page_;
  std::shared_ptr<void> endpoint_;
};

}  // namespace pathseal::server
