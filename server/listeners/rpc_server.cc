#include "server/listeners/rpc_server.h"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <thread>
#include <utility>

#include "absl/log/globals.h"
#include "absl/log/log.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/limits.h"
#include "grpc/grpc.h"
#include "grpcpp/ext/proto_server_reflection_plugin.h"
#include "grpcpp/health_check_service_interface.h"
#include "grpcpp/impl/service_type.h"
#include "grpcpp/resource_quota.h"
#include "grpcpp/security/server_credentials.h"
#include "grpcpp/server.h"
#include "grpcpp/server_builder.h"
#include "server/listeners/chaining_engine.h"
#include "server/listeners/connections.h"
#include "server/listeners/handshakes.h"
#include "server/listeners/services.h"
#include "server/listeners/tls_credentials.h"
#include "server/listeners/tls_port.h"

namespace pathseal::server {
namespace {

using namespace std::chrono_literals;

// gRPC 1.78 takes a whole message in before it looks at the size, so only this stops a huge one.
constexpr size_t kListenerMemory = size_t{224} << 20;
constexpr long kMaxConnections = 1024;
constexpr int kMaxStreamsPerConnection = 256;
constexpr int kMaxReflectionThreads = 16;  // Reflection alone takes a thread for each call.
constexpr auto kDrainLimit = 8s;           // Container runtimes kill after 10.
constexpr auto kLeastDrain = 50ms;   // Calls on their way get a refusal that is safe to retry.
constexpr auto kCloseLimit = 250ms;  // For streams of health and reflection.

void SetLimits(grpc::ServerBuilder& builder) {
  builder.SetMaxReceiveMessageSize(kMaxMessageBytes);
  builder.SetMaxSendMessageSize(kMaxMessageBytes);
  builder.SetResourceQuota(
      grpc::ResourceQuota().Resize(kListenerMemory).SetMaxThreads(kMaxReflectionThreads));
  builder.AddChannelArgument(GRPC_ARG_MAX_CONCURRENT_STREAMS, kMaxStreamsPerConnection);
  // Three listeners must leave descriptors for the files.
  builder.AddChannelArgument(
      GRPC_ARG_MAX_ALLOWED_INCOMING_CONNECTIONS,
      static_cast<int>(std::min(kMaxConnections, sysconf(_SC_OPEN_MAX) / 4)));
  // Probing would let a client send megabytes on each stream that is not being read.
  builder.AddChannelArgument(GRPC_ARG_HTTP2_BDP_PROBE, 0);
  // A handshake takes one of the connections' places, and by default may for two minutes.
  builder.AddChannelArgument(GRPC_ARG_SERVER_HANDSHAKE_TIMEOUT_MS, 20'000);
  // Clients on TCP ping, to notice a host that has gone.
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, 5000);
  // gRPC would inflate a request whole before it looks at the size.
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_GZIP, false);
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_DEFLATE, false);
  // Or a second server would share the port in silence.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
}

}  // namespace

void InitializeGrpc() {
  // Once a listener's buffers have been full, gRPC would refuse everyone's calls and connections
  // for seconds. Its measure of pressure ends at 1, so these turn that off. It still cancels calls
  // to keep within kListenerMemory.
  setenv("GRPC_EXPERIMENTAL_TARGET_MEMORY_PRESSURE", "2", /*overwrite=*/1);
  setenv("GRPC_EXPERIMENTAL_MEMORY_PRESSURE_THRESHOLD", "3", /*overwrite=*/1);
  grpc_init();
  InstallChainingEngine();
  absl::SetMinLogLevel(absl::LogSeverityAtLeast::kInfo);  // GRPC_VERBOSITY must not mute our log.
  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
}

class RpcServer::Listener {
 public:
  Listener(RpcServer& owner, const Core& core, Door door)
      // More requests than workers, so that some are being decoded while others compute.
      : scheduler_({.running = 2 * owner.workers_ + 2, .large = 2 + owner.workers_ / 8}),
        environment_{core, door, scheduler_, owner.open_calls_, owner.grpc_threads_},
        has_tls_(door == Door::kTcp && core.access.tls() != nullptr) {}

  ~Listener() {
    environment_.core.metrics.Watch(environment_.door, nullptr);
    if (has_tls_) ReportFailedHandshakes(nullptr);
  }

  absl::Status Start(std::span<const std::string> addresses, std::chrono::milliseconds max_age) {
    const Core& core = environment_.core;
    grpc::ServerBuilder builder;
    SetLimits(builder);
    if (environment_.door == Door::kTcp && max_age != 0s)
      builder.AddChannelArgument(GRPC_ARG_MAX_CONNECTION_AGE_MS, static_cast<int>(max_age.count()));
    if (has_tls_) {
      ReportFailedHandshakes([this](std::string_view address, std::string_view cause) {
        environment_.core.metrics.CountFailedHandshake();
        failed_handshakes_.Write("No TLS handshake with", address, cause);
      });
    }
    std::vector<std::unique_ptr<grpc::experimental::PassiveListener>> passive(addresses.size());
    for (size_t i = 0; i < addresses.size(); ++i) {
      if (has_tls_) {
        builder.experimental().AddPassiveListener(
            credentials_.emplace_back(TlsCredentials(core.access)), passive[i]);
      } else {
        builder.AddListeningPort(addresses[i], grpc::InsecureServerCredentials());
      }
    }
    for (const std::string_view name : kServices)
      builder.RegisterService(services_.emplace_back(MakeService(name, environment_)).get());
    server_ = builder.BuildAndStart();
    if (server_ == nullptr) {
      return absl::UnavailableError(absl::StrCat(
          "cannot listen on ", absl::StrJoin(addresses, ", "), "; gRPC's message above says why"));
    }
    UpdateHealth();
    for (size_t i = 0; has_tls_ && i < addresses.size(); ++i) {
      ASSIGN_OR_RETURN(ports_.emplace_back(), TlsPort::Open(addresses[i], std::move(passive[i])));
    }
    core.metrics.Watch(environment_.door, [this, address = addresses.front()] {
      const Load held = scheduler_.held();
      return ListenerLoad{CountConnections(address), held.requests, held.items};
    });
    return absl::OkStatus();
  }

  void UpdateHealth() {
    // Without any source of keys the service can still sign, and nothing is about to change.
    const bool lacks_keys =
        absl::IsUnavailable(environment_.core.router_keys.ForValidation().status());
    for (const std::string_view name : kServices) {
      health().SetServingStatus(std::string(name), !(lacks_keys && name == kBgpsecService));
    }
  }

  void StopServing() { health().Shutdown(); }

  void Close() {
    ports_.clear();
    server_->Shutdown(std::chrono::system_clock::now() + kCloseLimit);
  }

 private:
  grpc::HealthCheckServiceInterface& health() { return *server_->GetHealthCheckService(); }

  Scheduler scheduler_;
  const CallEnvironment environment_;
  const bool has_tls_;
  RefusalLog failed_handshakes_;
  std::vector<std::shared_ptr<grpc::ServerCredentials>> credentials_;
  std::vector<std::unique_ptr<grpc::Service>> services_;
  std::unique_ptr<grpc::Server> server_;
  std::vector<std::unique_ptr<TlsPort>> ports_;
};

RpcServer::RpcServer(size_t workers, std::chrono::seconds max_connection_age)
    : workers_(workers),
      max_connection_age_(max_connection_age),
      // Half of gRPC's, of which it has one for each CPU, from 4 to 16. All listeners use them.
      grpc_threads_(std::clamp(std::thread::hardware_concurrency(), 4U, 16U) / 2) {}

RpcServer::~RpcServer() = default;

absl::Status RpcServer::Listen(const Core& core, Door door,
                               std::span<const std::string> addresses) {
  const std::lock_guard lock(mutex_);
  auto listener = std::make_unique<Listener>(*this, core, door);
  RETURN_IF_ERROR(listener->Start(addresses, max_connection_age_));
  listeners_.push_back(std::move(listener));
  return absl::OkStatus();
}

void RpcServer::OnRouterKeysChanged() {
  const std::lock_guard lock(mutex_);
  for (const auto& listener : listeners_) listener->UpdateHealth();
  open_calls_.Announce(&OpenCall::OnRouterKeysChanged);
}

void RpcServer::Stop() {
  std::unique_lock lock(mutex_);
  const auto listeners = std::exchange(listeners_, {});
  lock.unlock();
  for (const auto& listener : listeners) listener->StopServing();
  const auto earliest_close = std::chrono::steady_clock::now() + kLeastDrain;
  if (!open_calls_.Drain(kDrainLimit)) LOG(WARNING) << "Cancelling calls that did not end in time";
  std::this_thread::sleep_until(earliest_close);
  for (const auto& listener : listeners) listener->Close();
}

}  // namespace pathseal::server
