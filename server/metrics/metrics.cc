#include "server/metrics/metrics.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <deque>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "base/limits.h"
#include "base/metrics_page.h"
#include "base/status.h"
#include "base/version.h"
#include "crypto/curves/registry.h"
#include "prometheus/histogram.h"
#include "proto/wire/format.h"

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

void AddNonces(Families& page, std::span<const engine::NonceStats> curves) {
  Family info = Gauge(page, "pathseal_nonce_source_info",
                      "Always 1. The labels say whether a curve's nonces are pooled or hedged, "
                      "and why. If the reason is memlock, raise RLIMIT_MEMLOCK.");
  Family depth = Gauge(page, "pathseal_nonce_pool_depth", "Nonces that are ready for signing.");
  Family capacity = Gauge(
      page, "pathseal_nonce_pool_capacity",
      "Nonces in a full pool. Zero until the curve has a signing key, and while it is hedged.");
  Family misses = Counter(page, "pathseal_nonce_pool_misses_total",
                          "Signatures that found the pool empty and computed their own nonce. "
                          "If this keeps rising, signing needs more CPUs.");
  for (const auto& [pool, policy] : curves) {
    const Labels labels = {{"curve", pool.curve->name}};
    info.Add({labels[0], {"source", policy.source()}, {"reason", policy.reason}}, 1);
    depth.Add(labels, pool.depth);
    capacity.Add(labels, pool.capacity);
    misses.Add(labels, pool.misses);
  }
}

void AddTables(Families& page, const precompute::TableCacheStats& tables) {
  Counter(page, "pathseal_table_hits_total", "Verifications whose key had a table.")
      .Add({}, tables.hits);
  Counter(page, "pathseal_table_misses_total", "Verifications whose key had no table.")
      .Add({}, tables.misses);
  Counter(page, "pathseal_table_builds_total", "Tables built for keys in frequent use.")
      .Add({}, tables.builds);
  Counter(page, "pathseal_table_evictions_total",
          "Tables dropped to make room. If this keeps rising, raise --table-memory.")
      .Add({}, tables.evictions);
  Gauge(page, "pathseal_tables", "Keys that have a table.").Add({}, tables.tables);
  Gauge(page, "pathseal_table_bytes", "Memory that tables take.").Add({}, tables.bytes);
  Gauge(page, "pathseal_table_limit_bytes", "Memory that --table-memory allows.")
      .Add({}, tables.budget_bytes);
}

void AddKnownHops(Families& page, const precompute::HopCacheStats& hops) {
  Counter(page, "pathseal_hop_cache_hits_total",
          "Hops that needed no verification: known ones, and repeats within a batch.")
      .Add({}, hops.hits);
  Counter(page, "pathseal_hop_cache_misses_total",
          "Hops that were not known, and so were verified.")
      .Add({}, hops.misses);
  Counter(page, "pathseal_hop_cache_evictions_total",
          "Hops forgotten to make room. If a session's reset brings misses, raise --hop-cache.")
      .Add({}, hops.evictions);
  Gauge(page, "pathseal_hop_cache_hops", "Hops that are known.").Add({}, hops.hops);
  Gauge(page, "pathseal_hop_cache_bytes", "Memory that known hops take.").Add({}, hops.bytes);
  Gauge(page, "pathseal_hop_cache_limit_bytes", "Memory that --hop-cache allows.")
      .Add({}, hops.budget_bytes);
}

void AddEngine(Families& page, const engine::Engine& engine) {
  Gauge(page, "pathseal_build_info", "Always 1. The labels give the version and the back end.")
      .Add({{"version", kVersion}, {"backend", crypto::BackendName(engine.backend())}}, 1);
  const engine::EngineStats stats = engine.stats();
  AddNonces(page, stats.signing.curves);
  AddTables(page, stats.tables);
  AddKnownHops(page, stats.hops);
  Gauge(page, "pathseal_stored_keys", "Keys in the key store.").Add({}, stats.stored_keys);
  Gauge(page, "pathseal_damaged_key_files",
        "Key files that did not load. The log names them; restore them from a backup.")
      .Add({}, stats.damaged_key_files);
  Counter(page, "pathseal_snapshot_signs_total",
          "Times that the clock was set or the server restored. Each drops the pooled nonces.")
      .Add({}, stats.signing.restore_signs);
  Gauge(page, "pathseal_secrets_locked",
        "1 if all stored keys are kept out of swap. If not, raise RLIMIT_MEMLOCK.")
      .Add({}, stats.secrets_locked);
}

void AddAccess(Families& page, const Access& access) {
  Gauge(page, "pathseal_access_files_current",
        "0 while the policy or a TLS file is broken or gone. The log says why.")
      .Add({}, access.up_to_date());
  Counter(page, "pathseal_audit_lines_lost_total",
          "Lines that could not be written to the audit log. Meanwhile no key is used or changed: "
          "check its disk or reader.")
      .Add({}, access.audit().lost());
}

void AddRouterKeys(Families& page, const rpki::RouterKeys& router_keys) {
  Gauge(page, "pathseal_router_keys", "Router keys that validation trusts.")
      .Add({}, router_keys.Current()->size());
  Gauge(page, "pathseal_router_keys_ready",
        "1 if paths can be validated; 0 if there is no source, or the sources are down, lapsed or "
        "empty.")
      .Add({}, router_keys.ForValidation().ok());

  Family state = Gauge(page, "pathseal_router_key_source_state",
                       "1 for the state that a source is in. If it is not up, the log says why.");
  Family keys = Gauge(page, "pathseal_router_key_source_keys",
                      "Usable keys of a source, before SLURM's filters.");
  Family skipped = Gauge(page, "pathseal_router_key_source_skipped_keys",
                         "Entries of a source that are unusable or have expired.");
  Family age = Gauge(page, "pathseal_router_key_source_age_seconds",
                     "Time since a file was written, or a cache last confirmed its data. "
                     "Infinite until it has.");
  Family failures = Counter(page, "pathseal_router_key_source_failures_total",
                            "Failed attempts to read a source.");
  for (const rpki::SourceStatus& source : router_keys.Sources()) {
    const Labels labels = {{"kind", rpki::SourceKindName(source.kind)}, {"source", source.name}};
    keys.Add(labels, source.keys);
    skipped.Add(labels, source.skipped);
    age.Add(labels,
            absl::ToDoubleSeconds(absl::Now() - source.updated.value_or(absl::InfinitePast())));
    failures.Add(labels, source.failures);
    using enum rpki::SourceState;
    for (const rpki::SourceState each : {kUp, kStale, kDown}) {
      state.Add({labels[0], labels[1], {"state", rpki::SourceStateName(each)}},
                source.state == each);
    }
  }
}

struct OperationCounts {
  // A row of results for each curve, and a last one for items whose curve is not known.
  std::vector<std::array<Count, kResults.size()>> items{crypto::AllCurves().size() + 1};
  prometheus::Histogram batch_size{{1, 4, 16, 64, 256, 1024, 4096, 16384, 65536}};
};

struct MethodCounts {
  std::array<Count, kStatusCodes> requests{};
  prometheus::Histogram seconds{
      {1e-5, 3e-5, 1e-4, 3e-4, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10}};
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
    AddRequests(page);
    AddEngine(page, engine_);
    AddAccess(page, access_);
    AddRouterKeys(page, router_keys_);
    return {std::make_move_iterator(page.begin()), std::make_move_iterator(page.end())};
  }

  std::array<OperationCounts, kOperations.size()> operations;
  std::array<Count, kHopResults.size()> hops{};
  std::vector<MethodCounts> methods;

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
  ASSIGN_OR_RETURN(endpoint_, metrics::Serve(absl::StrJoin(addresses, ","), page_));
  return absl::OkStatus();
}

void Metrics::CountBatch(Operation operation, size_t items,
                         std::span<const engine::Tally> tallies) {
  OperationCounts& counts = page_->operations[static_cast<size_t>(operation)];
  counts.batch_size.Observe(items);
  const auto curves = crypto::AllCurves();
  for (const engine::Tally& tally : tallies) {
    const crypto::Curve* curve = IsOnPaths(operation) ? &crypto::P256() : tally.curve;
    auto& row = counts.items[std::ranges::find(curves, curve) - curves.begin()];
    row[0] += tally.ok;
    row[1] += tally.rejected;
    row[2] += tally.errors;
  }
}

void Metrics::CountFailedBatch(Operation operation, size_t items) {
  items = std::min(items, kMaxBatchItems);  // Routes times targets can be billions.
  const engine::Tally tally{.errors = static_cast<uint32_t>(items)};
  CountBatch(operation, items, {&tally, 1});
}

void Metrics::CountHops(const engine::HopTally& hops) {
  page_->hops[0] += hops.valid;
  page_->hops[1] += hops.bad_signature;
  page_->hops[2] += hops.key_not_found;
}

void Metrics::CountRequest(size_t method, absl::StatusCode code,
                           std::chrono::nanoseconds duration) {
  MethodCounts& counts = page_->methods[method];
  ++counts.requests[static_cast<size_t>(code)];
  counts.seconds.Observe(std::chrono::duration<double>(duration).count());
}

}  // namespace pathseal::server
