// Callers with one item each: many threads that share a client, and one thread alone.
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
#include "client/channels.h"
#include "client/cli/demo/temporary_server.h"
#include "client/client.h"
#include "pathseal/v1/crypto.grpc.pb.h"

namespace pathseal::bench {
namespace {

using client::Client;
using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

constexpr int kManyThreads = 64;
constexpr auto kBurst = std::chrono::milliseconds(300);

double CallsPerSecond(int threads, const std::function<void()>& call) {
  std::atomic<int> calls = 0;
  const Clock::time_point start = Clock::now();
  std::vector<std::jthread> callers(threads);
  for (std::jthread& caller : callers) {
    caller = std::jthread([&] {
      for (; Clock::now() < start + kBurst; ++calls) call();
    });
  }
  callers.clear();
  return calls / Seconds(Clock::now() - start).count();
}

// The median time of `call` over that of `bare`. They take turns.
double LatencyRatio(const std::function<void()>& call, const std::function<void()>& bare) {
  std::vector<double> times[2];
  for (int i = 0; i < 2000; ++i) {
    const Clock::time_point start = Clock::now();
    i % 2 == 0 ? call() : bare();
    times[i % 2].push_back(Seconds(Clock::now() - start).count());
  }
  for (std::vector<double>& each : times) std::ranges::sort(each);
  return times[0][times[0].size() / 2] / times[1][times[1].size() / 2];
}

void Callers(benchmark::State& state) {
  const auto server = demo::TemporaryServer::Start(R"({"bgpsec_keys": []})", [](const auto& at) {
                        return Client(at).CheckHealth().ok();
                      }).value();
  const Client client(server->address());
  v1::CryptoService::Stub stub(client::OpenChannels(server->address(), {}).general);
  v1::CreateKeyRequest create;
  create.set_name("key");
  v1::SignRequest sign;
  sign.set_key_name(create.name());
  sign.set_message("message");
  v1::VerifyRequest verify;
  verify.mutable_key()->mutable_public_key()->set_data(
      client.CreateKey(create).value().public_key());
  verify.set_message(sign.message());
  verify.set_signature(client.Sign(sign).value().signature());

  const auto measure = [&]<class Response>(const char* name, const auto& request, const auto& call,
                                           auto method, Response response) {
    const auto bare = [&] {
      grpc::ClientContext context;
      context.set_deadline(std::chrono::system_clock::now() + std::chrono::minutes(2));
      CHECK((stub.*method)(&context, request, &response).ok());
    };
    state.counters[absl::StrCat(name, "_latency")] = LatencyRatio(call, bare);
    state.counters[absl::StrCat(name, "_one")] = CallsPerSecond(1, call);
    state.counters[absl::StrCat(name, "_many")] = CallsPerSecond(kManyThreads, call);
  };
  for ([[maybe_unused]] auto _ : state) {
    measure(
        "sign", sign, [&] { CHECK_OK(client.Sign(sign)); }, &v1::CryptoService::Stub::Sign,
        v1::SignResponse());
    measure(
        "verify", verify, [&] { CHECK(client.Verify(verify).value().valid()); },
        &v1::CryptoService::Stub::Verify, v1::VerifyResponse());
  }
}

[[maybe_unused]] const auto* const kCallersRegistered =
    Register("server", "callers", "threads", 1, Callers)->Iterations(1)->Repetitions(5);

}  // namespace
}  // namespace pathseal::bench
