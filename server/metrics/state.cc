#include "server/metrics/state.h"

#include <chrono>
#include <span>

#include "absl/time/clock.h"
#include "base/version.h"

namespace pathseal::server {
namespace {

using metrics::Counter, metrics::Families, metrics::Family, metrics::Gauge, metrics::Labels;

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

void AddWorkers(Families& page, const engine::WorkerStats& workers) {
  using Seconds = std::chrono::duration<double>;
  Gauge(page, "pathseal_workers", "Threads for large batches.").Add({}, workers.threads);
  Counter(page, "pathseal_worker_busy_seconds_total",
          "Time that the workers have worked. At a rate near their number, add CPUs or replicas.")
      .Add({}, Seconds(workers.busy).count());
  Gauge(page, "pathseal_worker_queued_slices",
        "Slices of batches, of about 0.3 ms each, that wait for a worker.")
      .Add({}, workers.queued_slices);
  Counter(page, "pathseal_worker_wait_seconds_total",
          "Time for which running requests had slices queued, and no worker.")
      .Add({}, Seconds(workers.waited).count());
}

}  // namespace

void AddEngine(Families& page, const engine::Engine& engine) {
  Gauge(page, "pathseal_build_info", "Always 1. The labels give the version and the back end.")
      .Add({{"version", kVersion}, {"backend", crypto::BackendName(engine.backend())}}, 1);
  const engine::EngineStats stats = engine.stats();
  AddWorkers(page, stats.workers);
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

}  // namespace pathseal::server
