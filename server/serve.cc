#include "server/serve.h"

#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/log/log.h"
#include "base/state_folder.h"
#include "base/status.h"
#include "base/version.h"
#include "base/watch.h"
#include "server/config/sockets.h"
#include "server/convert.h"
#include "server/handlers/methods.h"
#include "server/listeners/rpc_server.h"
#include "server/process.h"
#include "server/reload.h"

namespace pathseal::server {
namespace {

// The socket comes last, so a server that answers there has started whole.
absl::Status Listen(const Settings& settings, const Core& core, RpcServer& server) {
  if (!settings.metrics.empty()) RETURN_IF_ERROR(core.metrics.Listen(settings.metrics));
  if (!settings.tcp.empty()) RETURN_IF_ERROR(server.Listen(core, Door::kTcp, settings.tcp));
  if (!settings.client_socket.empty()) {
    const std::string address = UnixAddress(settings.client_socket);
    RETURN_IF_ERROR(server.Listen(core, Door::kClientSocket, {&address, 1}));
    RETURN_IF_ERROR(OpenToGroup(settings.client_socket, settings.client_group));
  }
  const std::string socket = SocketAddress(settings.state_dir);
  return server.Listen(core, Door::kOwnerSocket, {&socket, 1});
}

void LogStart(const Settings& settings, const engine::Engine& engine) {
  LOG(INFO) << "pathseald " << kVersion << ": back end " << BackendName(engine.backend())
            << ", threads " << settings.engine.threads << ", stored keys "
            << engine.stats().stored_keys;
  const engine::NoncePolicy nonces = engine.stats().signing.policy;
  LOG(INFO) << "Nonces are " << nonces.source() << ": " << nonces.explanation;
  for (const auto& address : settings.metrics) {
    LOG(INFO) << "Metrics are at http://" << address << "/metrics";
  }
  for (const auto& address : settings.tcp) {
    LOG(INFO) << "Serving on " << address
              << (settings.access.tls.key.empty() ? ", verification only" : ", with TLS");
  }
  if (!settings.client_socket.empty())
    LOG(INFO) << "Serving the group on " << settings.client_socket.native();
  LOG(INFO) << "Serving on " << SocketPath(settings.state_dir).native();
}

}  // namespace

absl::Status Serve(Settings settings, const sigset_t& signals) {
  Access access(settings.access);
  if (const auto errors = access.Refresh(/*force=*/true); !errors.empty()) return errors.front();
  std::optional<FileWatch> key_folder;
  // The first look precedes the first read, so that no change between them is missed.
  if (settings.engine.keys_are_mounted) {
    key_folder.emplace(settings.engine.keys_dir, keystore::MountedFolder::Files).ShouldRead(true);
  }
  const auto engine = engine::Engine::Create(settings.engine);
  if (!engine.ok()) return WithAdvice(engine.status());
  for (const absl::Status& damage : (*engine)->keys().store().DamagedFiles()) {
    LOG(ERROR) << damage.message();
  }

  RpcServer server(settings.engine.threads, settings.max_connection_age);
  // Each of the two uses the other, and the router keys may change before Open has returned.
  std::mutex rollover_mutex;
  std::optional<Rollover> rollover;
  settings.router_keys.on_change = [&] {
    server.OnRouterKeysChanged();
    if (const std::lock_guard lock(rollover_mutex); rollover) rollover->Review();
  };
  ASSIGN_OR_RETURN(const auto router_keys, rpki::RouterKeys::Open(settings.router_keys));
  {
    const std::lock_guard lock(rollover_mutex);
    rollover.emplace((*engine)->keys().store(), *router_keys, settings.state_dir / "staging",
                     absl::FromChrono(settings.staging_period));
    rollover->Review();
  }
  const absl::Cleanup end_reviews = [&] {
    const std::lock_guard lock(rollover_mutex);
    rollover.reset();
  };

  std::vector<std::string_view> method_names;
  for (const Method& method : AllMethods()) method_names.push_back(method.name);
  Metrics metrics(**engine, *router_keys, access, std::move(method_names));

  const absl::Cleanup stopper = [&server] { server.Stop(); };
  const Core core{**engine, *router_keys, *rollover, metrics, access};
  RETURN_IF_ERROR(Listen(settings, core, server));
  LogStart(settings, **engine);
  NotifySupervisor("READY=1");

  ReloadUntilStopped(signals, core, server, key_folder);
  LOG(INFO) << "Stopping";
  NotifySupervisor("STOPPING=1");
  return absl::OkStatus();
}

}  // namespace pathseal::server
