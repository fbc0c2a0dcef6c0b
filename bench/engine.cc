// The engine, without gRPC: more workers, more routes and more keys.
#include "engine/engine.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/log/check.h"
#include "absl/strings/str_cat.h"
#include "bench/measure.h"
#include "bench/signed_table.h"
#include "bench/workload.h"
#include "client/cli/local_signer.h"
#include "crypto/curves/registry.h"
#include "engine/paths/validate.h"

namespace pathseal::bench {
namespace {

using benchmark::State;
using engine::Call;
using engine::Engine;

constexpr size_t kItems = 16'384;

// Has the keys "sign" and "agree" if asked, in a folder that is gone when this returns.
std::unique_ptr<Engine> NewEngine(size_t threads, bool with_keys) {
  std::string folder = std::filesystem::temp_directory_path() / "pathseal-bench-XXXXXX";
  PCHECK(mkdtemp(folder.data()) != nullptr);
  auto engine =
      Engine::Create({.keys_dir = folder, .threads = threads, .signing = {engine::PoolUse::kNever}})
          .value();
  if (with_keys) {
    CHECK_OK(engine->keys().Create({"sign", keystore::Purpose::kSign, 0}));
    CHECK_OK(engine->keys().Create({"agree", keystore::Purpose::kEcdh, 0}));
  }
  std::filesystem::remove_all(folder);
  return engine;
}

void Validate(Engine& engine, const rpki::KeySet& keys, std::span<const SignedTable::Route> batch) {
  std::vector<bgpsec::Route> routes;
  routes.reserve(batch.size());
  for (const SignedTable::Route& route : batch) {
    routes.push_back(
        {.afi = bgpsec::kAfiIpv4, .nlri = AsBytes(route.nlri), .bgpsec_path = AsBytes(route.path)});
  }
  const bgpsec::Session session{SignedTable::kLocalAs, SignedTable::kPeerAs};
  CHECK_EQ(ValidatePaths(engine.verifier(), engine.known_hops(), Call(), keys.finder(),
                         {session, routes})
               .value()
               .tally.ok,
           routes.size());
}

// kItems signatures, by keys that take turns.
class Signatures {
 public:
  explicit Signatures(size_t key_count) : points_(key_count), signatures_(kItems), items_(kItems) {
    cli::LocalSigner signer(crypto::P256());
    for (uint32_t k = 0; k < key_count; ++k) {
      const crypto::PrivateKey key = signer.NewKey();
      points_[k] = key.public_key().ToSec1();
      peers_.push_back({AsBytes(points_[k]), "P-256"});
      keys_.emplace_back(peers_.back());
      const ByteView digest = AsBytes(points_[k]).last(32);
      for (size_t i = k; i < kItems; i += key_count) {
        signatures_[i] = signer.Sign(key, digest);
        items_[i] = {k, engine::Input::Digest(digest), signatures_[i].view()};
      }
    }
  }

  void Verify(Engine& engine) const {
    CHECK(engine.Verify(Call(), {keys_, items_}).value().all_valid);
  }

  std::span<const engine::InlineKey> peers() const { return peers_; }

 private:
  std::vector<std::string> points_;
  std::vector<engine::InlineKey> peers_;
  std::vector<engine::KeyRef> keys_;
  std::vector<crypto::EncodedSignature> signatures_;
  std::vector<engine::VerifyItem> items_;
};

// One verification at a time, by keys that have no table. With two workers, a second core may help.
void RegisterLoneVerifications(const char* curve_name, crypto::Backend backend, size_t threads) {
  if (!CpuSupports(backend)) return;
  Register("shared", absl::StrCat(curve_name, " on ", BackendName(backend)),
           std::to_string(threads), 1,
           [=](State& state) {
             const Workload& workload = Workload::Of(**crypto::FindCurve(curve_name));
             engine::Workers workers(threads);
             engine::Verifier verifier(backend, /*table_memory_bytes=*/0, workers);
             size_t i = 0;
             const auto verify_next = [&] {
               const crypto::VerifyItem item = {&workload.keys[i].public_key(),
                                                {},
                                                workload.digests[i].view(),
                                                workload.signatures[i].view()};
               crypto::Verdict verdict;
               CHECK_OK(verifier.Verify(Call(), {&item, 1}, {&verdict, 1}));
               CHECK(verdict == crypto::Verdict::kValid);
               i = (i + 1) % kSamples;
             };
             verify_next();  // Builds the curve's tables.
             for ([[maybe_unused]] auto _ : state) verify_next();
           })
      ->UseRealTime();
}

// The work passes through one caller, and is timed by the wall clock.
void RegisterWorkers(size_t threads) {
  const auto add = [&](const char* what, auto run) {
    Register("workers", what, std::to_string(threads), kItems,
             [=](State& state) {
               static std::map<size_t, std::unique_ptr<Engine>> engines;
               std::unique_ptr<Engine>& engine = engines[threads];
               if (engine == nullptr) engine = NewEngine(threads, /*with_keys=*/true);
               run(state, *engine);
             })
        ->UseRealTime()
        ->Iterations(1)
        ->Repetitions(25);
  };
  // With hedged nonces, since the pool's thread would be one more worker.
  add("sign", [](State& state, Engine& engine) {
    const std::vector inputs(kItems, engine::Input::Message(AsBytes("message")));
    for ([[maybe_unused]] auto _ : state) {
      CHECK_EQ(engine.Sign(Call(), {"sign", inputs}).value().tally.ok, kItems);
    }
  });
  add("verify_table", [](State& state, Engine& engine) {
    static const Signatures signatures(8);
    signatures.Verify(engine);
    for ([[maybe_unused]] auto _ : state) signatures.Verify(engine);
  });
  add("verify_new", [](State& state, Engine& engine) {
    for ([[maybe_unused]] auto _ : state) {
      state.PauseTiming();
      const Signatures signatures(kItems);
      state.ResumeTiming();
      signatures.Verify(engine);
    }
  });
  add("ecdh", [](State& state, Engine& engine) {
    static const Signatures signatures(kItems);
    for ([[maybe_unused]] auto _ : state) {
      CHECK(engine.Ecdh(Call(), {"agree", signatures.peers()}).value().errors.empty());
    }
  });
  add("paths", [](State& state, Engine& engine) {
    const SignedTable& table = SignedTable::Of(kItems, 100);
    const rpki::KeySet keys(table.keys);
    Validate(engine, keys, table.routes);
    for ([[maybe_unused]] auto _ : state) Validate(engine, keys, table.routes);
  });
}

// From a cold start: indexing the keys and building their tables count.
void RegisterColdStart(size_t route_count, size_t key_count) {
  Register("cold", std::to_string(route_count), std::to_string(key_count), 1,
           [=](State& state) {
             const SignedTable& table = SignedTable::Of(SignedTable::kRoutes, key_count);
             const auto engine = NewEngine(1, /*with_keys=*/false);
             for ([[maybe_unused]] auto _ : state) {
               const rpki::KeySet keys(table.keys);
               for (auto rest = std::span(table.routes).first(route_count); !rest.empty();) {
                 const size_t size = std::min(rest.size(), SignedTable::kRoutesPerBatch);
                 Validate(*engine, keys, rest.first(size));
                 rest = rest.subspan(size);
               }
             }
             state.counters["table_bytes"] = static_cast<double>(engine->stats().tables.bytes);
           })
      ->Iterations(1)
      ->Repetitions(3)
      ->MeasureProcessCPUTime();
}

[[maybe_unused]] const bool kRegistered = [] {
  for (const size_t threads : {1, 2}) {
    RegisterWorkers(threads);
    RegisterLoneVerifications("sect571k1", crypto::Backend::kVector, threads);
    for (const char* curve : {"sect571k1", "sect571r1"})
      RegisterLoneVerifications(curve, crypto::Backend::kScalar, threads);
    for (const char* curve : {"sect283k1", "sect571r1"})
      RegisterLoneVerifications(curve, crypto::Backend::kPortable, threads);
  }
  RegisterColdStart(SignedTable::kRoutes, SignedTable::kKeys);
  RegisterColdStart(SignedTable::kRoutes / 10, SignedTable::kKeys);
  RegisterColdStart(SignedTable::kRoutes, SignedTable::kKeys / 10);
  return true;
}();

}  // namespace
}  // namespace pathseal::bench
