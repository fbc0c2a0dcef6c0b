// pathseald: puts the parts together, serves until a signal, and takes them apart.
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <filesystem>
#include <iostream>
#include <string>
#include <variant>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/log/globals.h"
#include "absl/log/initialize.h"
#include "absl/log/log.h"
#include "absl/strings/str_cat.h"
#include "client/address.h"
#include "crypto/encoding/text.h"
#include "openssl/crypto.h"
#include "server/cpus.h"
#include "server/flags.h"
#include "server/rpc_server.h"
#include "server/state_dir.h"
#include "server/tcp_address.h"
#include "server/version.h"

namespace pathseal::server {
namespace {

// What the flags come to on this machine.
struct Settings {
  std::filesystem::path state_dir;
  std::vector<std::string> tcp, metrics;
  engine::EngineOptions engine;
  rpki::RouterKeysOptions router_keys;
};

void ProtectSecrets() {
  umask(077);  // The socket's mode is what gives its owner alone every right.
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  prctl(PR_SET_DUMPABLE, 0);  // A piped core handler ignores the limit. This also bars ptrace.
  // The configuration would be sought where libcrypto was built, and it can load code.
  OPENSSL_init_crypto(OPENSSL_INIT_NO_LOAD_CONFIG, nullptr);
}

// Must precede the first thread, so that all inherit the mask and only sigwait sees the signals.
sigset_t BlockSignals() {
  signal(SIGPIPE, SIG_IGN);
  sigset_t signals;
  sigemptyset(&signals);
  for (const int each : {SIGTERM, SIGINT, SIGHUP}) sigaddset(&signals, each);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return signals;
}

absl::StatusOr<std::vector<std::string>> ListenAddresses(std::string_view flag,
                                                         std::string_view value,
                                                         bool loopback_only) {
  if (value.empty()) return std::vector<std::string>();
  const auto resolved = ResolveTcpAddress(value);
  absl::Status status = resolved.status();
  if (status.ok() && loopback_only) status = RequireLoopback(*resolved);
  if (status.ok()) {
    auto bindable = BindableAddresses(*resolved);
    if (bindable.ok()) return bindable;
    status = bindable.status();
  }
  return absl::Status(status.code(),
                      absl::StrCat(flag, " ", crypto::Quote(value), ": ", status.message()));
}

absl::StatusOr<Settings> Prepare(const Flags& flags) {
  const crypto::Backend backend = flags.backend.value_or(crypto::BestBackend());
  if (!CpuSupports(backend)) {
    return absl::FailedPreconditionError(absl::StrCat(
        "--backend ", BackendName(backend), " needs ", BackendNeeds(backend),
        ", which this CPU lacks; its best back end is ", BackendName(crypto::BestBackend())));
  }
  const auto given = flags.state_dir.empty()
                         ? client::DefaultStateDir()
                         : absl::StatusOr<std::filesystem::path>(flags.state_dir);
  if (!given.ok()) return given.status();
  const std::filesystem::path state_dir = given->lexically_normal();  // As clients spell it.
  if (absl::Status status = PrepareStateDir(state_dir); !status.ok()) return status;

  const auto tcp = ListenAddresses("--listen", flags.listen, !flags.allow_plaintext);
  if (!tcp.ok()) return tcp.status();
  const auto metrics = ListenAddresses("--metrics-listen", flags.metrics_listen, false);
  if (!metrics.ok()) return metrics.status();
  return Settings{
      .state_dir = state_dir,
      .tcp = *tcp,
      .metrics = *metrics,
      .engine = {.keys_dir = state_dir / "keys",
                 .backend = backend,
                 .threads = flags.threads != 0 ? flags.threads : UsableCpus(),
                 .table_memory_bytes = flags.table_memory_mib << 20,
                 .allow_weak_curves = flags.allow_weak_curves},
      .router_keys = {.files = flags.router_keys, .slurm_files = flags.slurm, .caches = flags.rtr},
  };
}

// The socket comes last, so a server that answers there has started whole.
absl::Status Listen(const Settings& settings, const Core& core, RpcServer& server) {
  absl::Status status;
  if (!settings.metrics.empty()) status = core.metrics.Listen(settings.metrics);
  if (status.ok() && !settings.tcp.empty()) {
    status = server.Listen(core, Caller::kAnonymous, settings.tcp);
  }
  if (!status.ok()) return status;
  const std::string socket = client::SocketAddress(settings.state_dir);
  return server.Listen(core, Caller::kOwner, {&socket, 1});
}

void LogStart(const Settings& settings, const engine::Engine& engine) {
  LOG(INFO) << "pathseald " << kVersion << ": back end " << BackendName(engine.backend())
            << ", threads " << settings.engine.threads << ", stored keys "
            << engine.stats().stored_keys;
  for (const auto& address : settings.metrics) {
    LOG(INFO) << "Metrics are at http://" << address << "/metrics";
  }
  for (const auto& address : settings.tcp) LOG(INFO) << "Serving verification on " << address;
  LOG(INFO) << "Serving on " << SocketPath(settings.state_dir).native();
}

absl::Status Serve(Settings settings, const sigset_t& signals) {
  const auto engine = engine::Engine::Create(settings.engine);
  if (!engine.ok()) return engine.status();
  for (const absl::Status& damage : (*engine)->keys().store().DamagedFiles()) {
    LOG(ERROR) << damage.message();
  }

  RpcServer server(settings.engine.threads);
  settings.router_keys.on_change = [&server] { server.OnRouterKeysChanged(); };
  const auto router_keys = rpki::RouterKeys::Open(settings.router_keys);
  if (!router_keys.ok()) return router_keys.status();

  std::vector<std::string_view> method_names;
  for (const Method& method : AllMethods()) method_names.push_back(method.name);
  Metrics metrics(**engine, **router_keys, std::move(method_names));

  const absl::Cleanup stopper = [&server] { server.Stop(); };
  absl::Status status = Listen(settings, {**engine, **router_keys, metrics}, server);
  if (!status.ok()) return status;
  LogStart(settings, **engine);

  for (int received = 0; sigwait(&signals, &received) == 0 && received == SIGHUP;) {
    LOG(INFO) << "Reading the files of router keys again";
    (*router_keys)->Reload();
  }
  LOG(INFO) << "Stopping";
  return absl::OkStatus();
}

int Main(int argc, char** argv) {
  ProtectSecrets();
  const std::variant<Flags, int> flags = ParseFlags(argc, argv);
  if (const int* exit_status = std::get_if<int>(&flags)) return *exit_status;

  const sigset_t signals = BlockSignals();
  absl::InitializeLog();
  absl::SetStderrThreshold(absl::LogSeverityAtLeast::kInfo);
  InitializeGrpc();

  absl::StatusOr<Settings> settings = Prepare(std::get<Flags>(flags));
  const absl::Status status =
      settings.ok() ? Serve(*std::move(settings), signals) : settings.status();
  if (status.ok()) return 0;
  std::cerr << "pathseald: " << status.message() << "\n";
  return 1;
}

}  // namespace
}  // namespace pathseal::server

int main(int argc, char** argv) { return pathseal::server::Main(argc, argv); }
