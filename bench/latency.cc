// Lone calls to a real server over its socket: when it is idle, and while a table streams in.
#include <algorithm>
#include <atomic>
#include <chrono>
#include <functional>
#include <string>
#include <thread>
#include <vector>

#include "absl/log/check.h"
#include "absl/strings/str_cat.h"
#include "bench/measure.h"
#include "bench/signed_table.h"
#include "bgpsec/prefix.h"
#include "client/cli/demo/temporary_server.h"
#include "client/cli/router_key_file.h"
#include "client/client.h"

namespace pathseal::bench {
namespace {

using client::Client;

constexpr int kIdleRounds = 10'000;
constexpr auto kPauseUnderLoad = std::chrono::microseconds(500);

struct Probe {
  void Time() {
    const auto start = std::chrono::steady_clock::now();
    call();
    seconds.push_back(
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }

  double Percentile(double share) {
    std::ranges::sort(seconds);
    return seconds.at(share * seconds.size());
  }

  std::string_view name;
  std::function<void()> call;
  std::vector<double> seconds;
};

std::vector<Probe> MakeProbes(const Client& client) {
  v1::CreateKeyRequest create;
  create.set_name("probe");
  v1::SignRequest sign;
  sign.set_key_name(create.name());
  sign.set_message("message");
  v1::VerifyRequest verify;
  verify.mutable_key()->mutable_public_key()->set_data(
      client.CreateKey(create).value().public_key());
  verify.set_message(sign.message());
  verify.set_signature(client.Sign(sign).value().signature());
  return {{"health", [&client] { CHECK_OK(client.CheckHealth()); }},
          {"sign", [&client, sign] { CHECK_OK(client.Sign(sign)); }},
          {"verify", [&client, verify] { CHECK(client.Verify(verify).value().valid()); }}};
}

// Forgets the times.
void Report(std::string_view load, std::vector<Probe>& probes, benchmark::State& state) {
  for (Probe& probe : probes) {
    state.counters[absl::StrCat(load, "_", probe.name, "_p50")] = probe.Percentile(0.5);
    state.counters[absl::StrCat(load, "_", probe.name, "_p99")] = probe.Percentile(0.99);
    probe.seconds.clear();
  }
}

void StreamTable(const std::string& address, const SignedTable& table) {
  const auto stream = Client(address).StreamValidatePaths();
  v1::ValidatePathsRequest batch;
  batch.mutable_session()->set_local_as(SignedTable::kLocalAs);
  batch.mutable_session()->set_peer_as(SignedTable::kPeerAs);
  size_t valid = 0;
  for (const SignedTable::Route& each : table.routes) {
    v1::Route& route = *batch.add_routes();
    route.set_afi(bgpsec::kAfiIpv4);
    route.set_nlri(each.nlri);
    route.set_bgpsec_path(each.path);
    if (batch.routes_size() < int{SignedTable::kRoutesPerBatch} && &each != &table.routes.back()) {
      continue;
    }
    CHECK_OK(stream->Send(batch, [&](const absl::StatusOr<v1::ValidatePathsResponse>& response) {
      valid += std::ranges::count(response.value().results(), v1::PATH_STATE_VALID,
                                  &v1::PathResult::state);
      return absl::OkStatus();
    }));
    batch.clear_routes();
  }
  CHECK_OK(stream->Flush());
  CHECK_EQ(valid, table.routes.size());
}

void Latency(benchmark::State& state) {
  const SignedTable& table = SignedTable::Of(SignedTable::kRoutes, SignedTable::kKeys);
  cli::ValidatorJson keys;
  for (const rpki::RouterKey& key : table.keys) keys.Add(key.asn, key.key.Unpack());
  const auto server =
      demo::TemporaryServer::Start(std::move(keys).Finish(), [](const auto& address) {
        return Client(address).CheckHealth().ok();
      }).value();
  const Client client(server->address());
  std::vector<Probe> probes = MakeProbes(client);
  server->SettledCpuSeconds();

  for ([[maybe_unused]] auto _ : state) {
    for (Probe& probe : probes) probe.Time();
  }
  Report("idle", probes, state);

  std::atomic<bool> streamed = false;
  const std::jthread streamer([&] {
    StreamTable(server->address(), table);
    streamed = true;
  });
  do {
    for (Probe& probe : probes) {
      std::this_thread::sleep_for(kPauseUnderLoad);
      probe.Time();
    }
  } while (!streamed);
  Report("loaded", probes, state);
}

[[maybe_unused]] const auto* const kRegistered =
    Register("server", "latency", "socket", 1, Latency)->Iterations(kIdleRounds)->Repetitions(3);

}  // namespace
}  // namespace pathseal::bench
