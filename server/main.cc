// pathseald: puts the parts together, serves until a signal, and takes them apart.
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <filesystem>
#include <iostream>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/log/globals.h"
#include "absl/log/initialize.h"
#include "absl/log/log.h"
#include "absl/strings/str_cat.h"
#include "client/address.h"
#include "client/version.h"
#include "engine/heap.h"
#include "openssl/crypto.h"
#include "rpki/files/watch.h"
#include "server/cpus.h"
#include "server/flags.h"
#include "server/methods.h"
#include "server/rpc_server.h"
#include "server/settings.h"
#include "server/sockets.h"

namespace pathseal::server {
namespace {

void ProtectSecrets() {
  umask(077);  // The socket's mode is what gives its owner alone every right.
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  prctl(PR_SET_DUMPABLE, 0);  // A piped core handler ignores the limit. This also bars ptrace.
  // The configuration would be sought where libcrypto was built, and it can load code. And gRPC's
  // threads outlive main, so OpenSSL must not be taken apart at exit.
  OPENSSL_init_crypto(OPENSSL_INIT_NO_LOAD_CONFIG | OPENSSL_INIT_NO_ATEXIT, nullptr);
}

// The usual soft limit is what one listener's connections could use up.
void AllowAllDescriptors() {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
}

// Must precede the first thread, so that all inherit the mask and only sigwait sees the signals.
sigset_t BlockSignals() {
  for (const int failed_write : {SIGPIPE, SIGXFSZ}) signal(failed_write, SIG_IGN);
  sigset_t signals;
  sigemptyset(&signals);
  for (const int each : {SIGTERM, SIGINT, SIGHUP}) sigaddset(&signals, each);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return signals;
}

// The socket comes last, so a server that answers there has started whole.
absl::Status Listen(const Settings& settings, const Core& core, RpcServer& server) {
  absl::Status status;
  if (!settings.metrics.empty()) status = core.metrics.Listen(settings.metrics);
  if (status.ok() && !settings.tcp.empty()) {
    status = server.Listen(core, Door::kTcp, settings.tcp);
  }
  if (status.ok() && !settings.client_socket.empty()) {
    const std::string address = client::UnixAddress(settings.client_socket);
    status = server.Listen(core, Door::kClientSocket, {&address, 1});
    if (status.ok()) status = OpenToGroup(settings.client_socket, settings.client_group);
  }
  if (!status.ok()) return status;
  const std::string socket = client::SocketAddress(settings.state_dir);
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

absl::Status WithAdvice(const absl::Status& status) {
  if (!absl::IsUnauthenticated(status)) return status;
  return absl::UnauthenticatedError(
      absl::StrCat(status.message(),
                   "; check --store-key. If you are changing the store's encryption, use "
                   "--convert-keys; if not, find out where the file came from"));
}

absl::Status ConvertKeys(const engine::EngineOptions& options, const std::string& audit_log) {
  if (AuditLog audit; !audit_log.empty()) {
    RETURN_IF_ERROR(audit.Open(audit_log));
    const char* method = options.encryption.key_file.empty() ? "--decrypt-keys" : "--convert-keys";
    RETURN_IF_ERROR(audit.Record({{Door::kOwnerSocket}, method, {}, 0, absl::StatusCode::kOk}));
  }
  const auto store =
      keystore::KeyStore::Open(options.keys_dir, options.backend, options.encryption);
  if (!store.ok()) return WithAdvice(store.status());
  for (const std::string& name : (*store)->converted()) std::cout << name << "\n";
  std::cout << "Converted " << (*store)->converted().size() << " of " << (*store)->size()
            << " keys\n";
  const std::vector<absl::Status> damage = (*store)->DamagedFiles();
  for (const absl::Status& each : damage) LOG(ERROR) << each.message();
  return damage.empty() ? absl::OkStatus()
                        : absl::DataLossError("damaged files were left as they are");
}

void ReloadKeys(engine::Keys& keys, rpki::FileWatch& folder) {
  if (const absl::Status status = keys.Reload(); !status.ok()) {
    const bool is_gone = folder.StaysMissing();
    LOG_IF(ERROR, keys.store().size() > 0)
        << status.message() << (is_gone ? "; its keys are withdrawn" : "; its keys stay a moment");
    if (is_gone) keys.Withdraw();
    return;
  }
  LOG(INFO) << "Read the key folder: stored keys " << keys.store().size();
  const std::vector<absl::Status> damage = keys.store().DamagedFiles();
  for (const absl::Status& each : damage) LOG(ERROR) << each.message() << "; good keys stay";
  if (!damage.empty()) folder.RetryLater();
}

// Keeps the files up to date until a signal says to stop.
void Watch(const sigset_t& signals, const Core& core, RpcServer& server,
           std::optional<rpki::FileWatch>& key_folder) {
  const timespec second{.tv_sec = 1};
  while (true) {
    const int received =
        sigtimedwait(&signals, nullptr, key_folder || core.access.has_files() ? &second : nullptr);
    if (received == SIGTERM || received == SIGINT) return;
    if (received == SIGHUP) {
      LOG(INFO) << "Reading the files again";
      core.router_keys.Reload();
    }
    if (key_folder && key_folder->ShouldRead(received == SIGHUP)) {
      ReloadKeys(core.engine.keys(), *key_folder);
    }
    for (const absl::Status& error : core.access.Refresh(received == SIGHUP)) {
      LOG(ERROR) << error.message();
    }
    // Certificates expire without any change of a file.
    if (core.access.has_files()) server.CheckRights();
  }
}

absl::Status Serve(Settings settings, const sigset_t& signals) {
  if (settings.engine.encryption.convert)
    return ConvertKeys(settings.engine, settings.access.audit_log);
  Access access(settings.access);
  if (const auto errors = access.Refresh(/*force=*/true); !errors.empty()) return errors.front();
  std::optional<rpki::FileWatch> key_folder;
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
  settings.router_keys.on_change = [&server] { server.OnRouterKeysChanged(); };
  const auto router_keys = rpki::RouterKeys::Open(settings.router_keys);
  if (!router_keys.ok()) return router_keys.status();

  std::vector<std::string_view> method_names;
  for (const Method& method : AllMethods()) method_names.push_back(method.name);
  Metrics metrics(**engine, **router_keys, access, std::move(method_names));

  const absl::Cleanup stopper = [&server] { server.Stop(); };
  const Core core{**engine, **router_keys, metrics, access};
  absl::Status status = Listen(settings, core, server);
  if (!status.ok()) return status;
  LogStart(settings, **engine);

  Watch(signals, core, server, key_folder);
  LOG(INFO) << "Stopping";
  return absl::OkStatus();
}

int Main(int argc, char** argv) {
  ProtectSecrets();
  const std::variant<Flags, int> flags = ParseFlags(argc, argv);
  if (const int* exit_status = std::get_if<int>(&flags)) return *exit_status;

  engine::TuneTheHeap(UsableCpus());
  AllowAllDescriptors();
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
