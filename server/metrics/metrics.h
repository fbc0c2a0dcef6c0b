// The server's Prometheus metrics, and the HTTP page that shows them.
#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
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
#include "server/metrics/failed_routes.h"
#include "server/metrics/usage.h"

namespace pathseal::server {

enum class Operation { kSign, kVerify, kEcdh, kPathSign, kPathValidate };

struct ListenerLoad {
  size_t connections = 0, requests = 0, items = 0;
};

// Thread-safe. Everything is counted once per batch. Every series exists from the start, but for
// those that name a caller, a key or an AS.
class Metrics {
 public:
  // The first three are read at each scrape, and must outlive this.
  Metrics(const engine::Engine& engine, const rpki::RouterKeys& router_keys, const Access& access,
          std::vector<std::string_view> methods);
  ~Metrics();

  // Serves /metrics on numeric HOST:PORT addresses, until this is destroyed.
  absl::Status Listen(std::span<const std::string> addresses);

  // `load` is asked at each scrape, until a null one takes its place.
  void Watch(Door door, std::function<ListenerLoad()> load);

  struct Batch {
    Operation operation;
    size_t items;
    std::string_view caller;
    std::string_view key;  // A stored key's name, or empty.
  };

  // `keys` are for a batch that used several.
  void CountBatch(const Batch& batch, std::span<const engine::Tally> tallies,
                  std::span<const KeyTally> keys = {});

  // Besides its CountBatch.
  void CountPaths(std::string_view caller, const engine::ValidatePathsRequest& request,
                  const engine::ValidatePathsResult& result);

  const FailedRoutes& failed_routes() const { return failed_routes_; }

  void CountWait(Door door, std::chrono::nanoseconds wait);
  void CountDenial(Door door);
  void CountFailedHandshake();

  // `method` is a position in the constructor's list.
  void CountRequest(size_t method, absl::StatusCode code, std::chrono::nanoseconds duration);

 private:
  class Page;

  FailedRoutes failed_routes_;
  const std::shared_ptr<Page> page_;
  std::shared_ptr<void> endpoint_;
};

}  // namespace pathseal::server
