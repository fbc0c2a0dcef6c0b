#include "server/metrics/metrics.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <mutex>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/metrics_page.h"
#include "base/status.h"
#include "crypto/curves/registry.h"
#include "prometheus/histogram.h"
#include "server/metrics/failing_ases.h"
#include "server/metrics/own_keys.h"
#include "server/metrics/state.h"

namespace pathseal::server {
namespace {

using metrics::Counter, metrics::Families, metrics::Family, metrics::Gauge, metrics::Labels,
    metrics::MetricType;
using Count = std::atomic<uint64_t>;

constexpr std::array kOperations = {"sign", "verify", "ecdh", "path_sign", "path_validate"};
constexpr std::array kResults = {"ok", "rejected", "error"};
constexpr std::array kHopResults = {"valid", "bad_signature", "key_not_found"};
constexpr size_t kStatusCodes = static_cast<size_t>(absl::StatusCode::kUnauthenticated) + 1;

bool IsOnPaths(Operation operation) {
  return operation == Operation::kPathSign || operation == Operation::kPathValidate;
}

prometheus::Histogram::BucketBoundaries Durations() {
  return {1e-5, 3e-5, 1e-4, 3e-4, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10};
}

double InSeconds(std::chrono::nanoseconds duration) {
  return std::chrono::duration<double>(duration).count();
}

struct OperationCounts {
  // A row of results for each curve, and a last one for items whose curve is not known.
  std::vector<std::array<Count, kResults.size()>> items{crypto::AllCurves().size() + 1};
  prometheus::Histogram batch_size{{1, 4, 16, 64, 256, 1024, 4096, 16384, 65536}};
};

struct MethodCounts {
  std::array<Count, kStatusCodes> requests{};
  prometheus::Histogram seconds{Durations()};
};

struct ListenerCounts {
  std::function<ListenerLoad()> load;  // Null unless it listens.
  Count denials = 0;
  prometheus::Histogram wait{Durations()};
};

}  // namespace

class Metrics::Page final : public prometheus::Collectable {
 public:
  Page(const engine::Engine& engine, const rpki::RouterKeys& router_keys, const Access& access,
       std::vector<std::string_view> method_names)
      : methods(method_names.size()),
        engine_(engine),
        router_keys_(router_keys),
        access_(access),
        method_names_(std::move(method_names)) {}

  std::vector<prometheus::MetricFamily> Collect() const override {
    Families page;
    AddOperations(page);
    AddUsage(page);
    AddFailingAses(page);
    AddRequests(page);
    AddListeners(page);
    AddEngine(page, engine_);
    AddOwnKeys(page, engine_.keys().store(), router_keys_);
    AddAccess(page, access_);
    AddRouterKeys(page, router_keys_);
    return {std::make_move_iterator(page.begin()), std::make_move_iterator(page.end())};
  }

  std::array<OperationCounts, kOperations.size()> operations;
  std::array<Count, kHopResults.size()> hops{};
  std::vector<MethodCounts> methods;
  mutable Usage usage;
  FailingAses failing_ases;
  mutable std::mutex loads_mutex;
  std::array<ListenerCounts, kDoorNames.size()> listeners;
  Count failed_handshakes = 0;

 private:
  void AddOperations(Families& page) const {
    Family items = Counter(page, "pathseal_operations_total",
                           "Items by outcome. Rejected is a verdict against a signature or path; "
                           "an error means that the item could not be done or judged.");
    Family sizes(page, MetricType::Histogram, "pathseal_batch_items",
                 "Items in a request. Below 64, most of the time goes to gRPC.");
    const auto curves = crypto::AllCurves();
    for (size_t o = 0; o < kOperations.size(); ++o) {
      sizes.Add({{"operation", kOperations[o]}}, operations[o].batch_size.Collect());
      for (size_t c = 0; c <= curves.size(); ++c) {
        const crypto::Curve* curve = c < curves.size() ? curves[c] : nullptr;
        if (IsOnPaths(static_cast<Operation>(o)) && curve != &crypto::P256()) continue;
        for (size_t r = 0; r < kResults.size(); ++r) {
          items.Add({{"operation", kOperations[o]},
                     {"curve", curve != nullptr ? curve->name : "unknown"},
                     {"result", kResults[r]}},
                    operations[o].items[c][r]);
        }
      }
    }
    Family hop_counts =
        Counter(page, "pathseal_path_hops_total",
                "Hops of validated paths, from the newest to the first that fails.");
    for (size_t r = 0; r < kHopResults.size(); ++r) {
      hop_counts.Add({{"result", kHopResults[r]}}, hops[r]);
    }
  }

  void AddUsage(Families& page) const {
    Family items = Counter(page, "pathseal_usage_total",
                           "The same items, by caller and by stored key. Names past the limits "
                           "count as other.");
    usage.ForEachRow([&](std::string_view caller, size_t operation, const KeyTally& tally) {
      for (size_t r = 0; r < kResults.size(); ++r) {
        items.Add({{"caller", caller},
                   {"key", tally.key},
                   {"operation", kOperations[operation]},
                   {"result", kResults[r]}},
                  tally.results[r]);
      }
    });
  }

  void AddFailingAses(Families& page) const {
    Family hops = Counter(page, "pathseal_failing_hops_total",
                          "The hops at which paths fail, for the ASes that fail most. "
                          "`pathseal failures` shows such routes.");
    const auto add = [&](std::string_view asn, const FailingAses::Counts& counts) {
      for (size_t i = 0; i < counts.size(); ++i)
        hops.Add({{"asn", asn}, {"fault", kHopResults[i + 1]}}, counts[i]);
    };
    const FailingAses::Snapshot snapshot = failing_ases.Read();
    for (const auto& [asn, counts] : snapshot.shown) add(absl::StrCat(asn), counts);
    add(kOther, snapshot.other);
  }

  void AddListeners(Families& page) const {
    Family connections = Gauge(page, "pathseal_connections", "Open connections.");
    Family requests = Gauge(page, "pathseal_queued_requests",
                            "Requests that wait or run, but for the smallest, which never wait.");
    Family items = Gauge(page, "pathseal_queued_items", "The items of those requests.");
    Family wait(page, MetricType::Histogram, "pathseal_queue_wait_seconds",
                "Time from such a request's arrival until it starts to run.");
    Family denials = Counter(page, "pathseal_denials_total",
                             "Calls and batches that lacked a right. The log says whose.");
    const std::lock_guard lock(loads_mutex);
    for (size_t i = 0; i < listeners.size(); ++i) {
      const Labels labels = {{"listener", kDoorNames[i]}};
      const ListenerLoad load = listeners[i].load ? listeners[i].load() : ListenerLoad();
      connections.Add(labels, load.connections);
      requests.Add(labels, load.requests);
      items.Add(labels, load.items);
      wait.Add(labels, listeners[i].wait.Collect());
      denials.Add(labels, listeners[i].denials);
    }
    Counter(
        page, "pathseal_tls_handshake_failures_total",
        "Connections that began a TLS handshake and did not end it. The log says whose, and why.")
        .Add({}, failed_handshakes);
  }

  void AddRequests(Families& page) const {
    Family requests = Counter(page, "pathseal_requests_total",
                              "Unary calls and batches on streams, by gRPC status code.");
    Family seconds(page, MetricType::Histogram, "pathseal_request_duration_seconds",
                   "Time from a request's arrival until its response is ready, waiting included.");
    for (size_t m = 0; m < methods.size(); ++m) {
      seconds.Add({{"method", method_names_[m]}}, methods[m].seconds.Collect());
      for (size_t code = 0; code < kStatusCodes; ++code) {
        requests.Add({{"method", method_names_[m]},
                      {"code", absl::StatusCodeToString(static_cast<absl::StatusCode>(code))}},
                     methods[m].requests[code]);
      }
    }
  }

  const engine::Engine& engine_;
  const rpki::RouterKeys& router_keys_;
  const Access& access_;
  const std::vector<std::string_view> method_names_;
};

Metrics::Metrics(const engine::Engine& engine, const rpki::RouterKeys& router_keys,
                 const Access& access, std::vector<std::string_view> methods)
    : page_(std::make_shared<Page>(engine, router_keys, access, std::move(methods))) {}

Metrics::~Metrics() = default;

absl::Status Metrics::Listen(std::span<const std::string> addresses) {
  ASSIGN_OR_RETURN(endpoint_, metrics::Serve(addresses, page_));
  return absl::OkStatus();
}

void Metrics::Watch(Door door, std::function<ListenerLoad()> load) {
  const std::lock_guard lock(page_->loads_mutex);
  page_->listeners[static_cast<size_t>(door)].load = std::move(load);
}

void Metrics::CountBatch(const Batch& batch, std::span<const engine::Tally> tallies,
                         std::span<const KeyTally> keys) {
  OperationCounts& counts = page_->operations[static_cast<size_t>(batch.operation)];
  counts.batch_size.Observe(batch.items);
  const auto curves = crypto::AllCurves();
  KeyTally all{batch.key, {}};
  for (const engine::Tally& tally : tallies) {
    const crypto::Curve* curve = IsOnPaths(batch.operation) ? &crypto::P256() : tally.curve;
    auto& row = counts.items[std::ranges::find(curves, curve) - curves.begin()];
    const std::array results = {tally.ok, tally.rejected, tally.errors};
    for (size_t r = 0; r < results.size(); ++r) {
      row[r] += results[r];
      all.results[r] += results[r];
    }
  }
  page_->usage.Count(batch.caller, static_cast<size_t>(batch.operation),
                     keys.empty() ? std::span<const KeyTally>(&all, 1) : keys);
}

void Metrics::CountPaths(std::string_view caller, const engine::ValidatePathsRequest& request,
                         const engine::ValidatePathsResult& result) {
  page_->hops[0] += result.hops.valid;
  page_->hops[1] += result.hops.bad_signature;
  page_->hops[2] += result.hops.key_not_found;
  if (result.tally.rejected == 0) return;
  failed_routes_.Sample(caller, request, result.results);
  FailingAses::ByAs failures;
  for (const engine::PathResult& path : result.results) {
    if (path.fault != engine::PathFault::kNone)
      ++failures[path.failing_as][path.fault == engine::PathFault::kKeyNotFound];
  }
  if (!failures.empty()) page_->failing_ases.Count(failures);
}

void Metrics::CountWait(Door door, std::chrono::nanoseconds wait) {
  page_->listeners[static_cast<size_t>(door)].wait.Observe(InSeconds(wait));
}

void Metrics::CountDenial(Door door) { ++page_->listeners[static_cast<size_t>(door)].denials; }

void Metrics::CountFailedHandshake() { ++page_->failed_handshakes; }

void Metrics::CountRequest(size_t method, absl::StatusCode code,
                           std::chrono::nanoseconds duration) {
  MethodCounts& counts = page_->methods[method];
  ++counts.requests[static_cast<size_t>(code)];
  counts.seconds.Observe(InSeconds(duration));
}

}  // namespace pathseal::server
