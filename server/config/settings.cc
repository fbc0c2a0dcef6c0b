#include "server/config/settings.h"

#include <cstdlib>

#include "absl/strings/str_cat.h"
#include "base/address.h"
#include "base/escape.h"
#include "base/state_folder.h"
#include "base/status.h"
#include "server/config/cpus.h"
#include "server/config/sockets.h"
#include "server/config/tcp_address.h"

namespace pathseal::server {
namespace {

absl::Status AtFlag(std::string_view flag, std::string_view value, const absl::Status& status) {
  return At(absl::StrCat(flag, " ", Quote(value)), status);
}

bool NeedsLoopback(const Flags& flags) { return !flags.allow_plaintext && flags.tls_cert.empty(); }

absl::StatusOr<std::vector<std::string>> ListenAddresses(std::string_view flag,
                                                         std::string_view value, bool loopback_only,
                                                         bool may_be_in_use) {
  if (value.empty()) return std::vector<std::string>();
  const auto resolved = ResolveTcpAddress(value);
  absl::Status status = resolved.status();
  if (status.ok() && loopback_only) status = RequireLoopback(*resolved);
  if (status.ok()) {
    auto bindable = BindableAddresses(*resolved, may_be_in_use);
    if (bindable.ok()) return bindable;
    status = bindable.status();
  }
  return AtFlag(flag, value, status);
}

// Spelt as clients spell it.
absl::StatusOr<std::filesystem::path> StateDirOf(const Flags& flags) {
  if (!flags.state_dir.empty()) return std::filesystem::path(flags.state_dir).lexically_normal();
  ASSIGN_OR_RETURN(const std::filesystem::path usual, DefaultStateDir());
  return usual.lexically_normal();
}

StateUse StateUseOf(const Flags& flags) {
  if (flags.convert_keys) return StateUse::kConversion;
  return flags.keys_dir.empty() ? StateUse::kStore : StateUse::kSocket;
}

absl::StatusOr<std::filesystem::path> StoreKeyFile(const Flags& flags) {
  if (flags.store_key_credential.empty()) return flags.store_key;
  const char* folder = std::getenv("CREDENTIALS_DIRECTORY");
  if (folder != nullptr && folder[0] != '\0')
    return std::filesystem::path(folder) / flags.store_key_credential;
  return absl::FailedPreconditionError(
      "--store-key-credential: systemd passed no credentials; add LoadCredential= to the unit, or "
      "outside it give --store-key");
}

engine::PoolUse PoolUseOf(const Flags& flags) {
  if (flags.hedged_nonces) return engine::PoolUse::kNever;
  return flags.pooled_nonces ? engine::PoolUse::kAlways : engine::PoolUse::kWhereSafe;
}

}  // namespace

absl::Status CheckValues(const Flags& flags) {
  const crypto::Backend backend = flags.backend.value_or(crypto::BestBackend());
  if (!CpuSupports(backend)) {
    return absl::FailedPreconditionError(absl::StrCat(
        "--backend ", BackendName(backend), " needs ", BackendNeeds(backend),
        ", which this CPU lacks; its best back end is ", BackendName(crypto::BestBackend())));
  }
  std::vector<std::pair<std::string_view, std::string_view>> addresses = {
      {"--listen", flags.listen}, {"--metrics-listen", flags.metrics_listen}};
  for (const std::string& cache : flags.rtr) addresses.emplace_back("--rtr", cache);
  for (const auto& [flag, value] : addresses) {
    if (!value.empty()) RETURN_IF_ERROR(AtFlag(flag, value, HostPort::Parse(value).status()));
  }
  // A name that does not resolve may do so later.
  if (const auto resolved = ResolveTcpAddress(flags.listen); resolved.ok() && NeedsLoopback(flags))
    RETURN_IF_ERROR(AtFlag("--listen", flags.listen, RequireLoopback(*resolved)));
  ASSIGN_OR_RETURN(const auto state_dir, StateDirOf(flags));
  RETURN_IF_ERROR(CheckSocketLength(SocketPath(state_dir), "--state-dir"));
  RETURN_IF_ERROR(CheckSocketLength(std::filesystem::path(flags.client_socket).lexically_normal(),
                                    "--client-socket"));
  RETURN_IF_ERROR(FindGroup(flags.client_group).status());
  return StoreKeyFile(flags).status();
}

absl::StatusOr<Settings> Prepare(const Flags& flags) {
  ASSIGN_OR_RETURN(const auto state_dir, StateDirOf(flags));
  RETURN_IF_ERROR(CheckPlaceOfSocket(SocketPath(state_dir), state_dir));
  if (!flags.check) RETURN_IF_ERROR(CheckSocketIsFree(SocketPath(state_dir), "--state-dir"));
  RETURN_IF_ERROR(PrepareStateDir(state_dir, StateUseOf(flags), flags.check));

  ASSIGN_OR_RETURN(const auto store_key, StoreKeyFile(flags));
  if (flags.convert_keys && store_key.empty() && !flags.decrypt_keys) {
    return absl::InvalidArgumentError(
        "--convert-keys needs the new secret, as --store-key; or, to write plain files, "
        "--decrypt-keys");
  }

  const std::filesystem::path client_socket =
      std::filesystem::path(flags.client_socket).lexically_normal();
  RETURN_IF_ERROR(CheckPlaceOfSocket(client_socket, state_dir));
  if (!flags.check) RETURN_IF_ERROR(CheckSocketIsFree(client_socket, "--client-socket"));
  // The owner's socket would take its place, and with it the group's mode.
  std::error_code ignored;
  if (client_socket.filename() == SocketPath(state_dir).filename() &&
      equivalent(absolute(client_socket).parent_path(), state_dir, ignored)) {
    return absl::InvalidArgumentError("--client-socket must differ from the state folder's socket");
  }
  ASSIGN_OR_RETURN(const auto client_group, FindGroup(flags.client_group));

  ASSIGN_OR_RETURN(const auto tcp,
                   ListenAddresses("--listen", flags.listen, NeedsLoopback(flags), flags.check));
  ASSIGN_OR_RETURN(const auto metrics,
                   ListenAddresses("--metrics-listen", flags.metrics_listen, false, flags.check));
  const bool is_mounted = !flags.keys_dir.empty();
  return Settings{
      .state_dir = state_dir,
      .client_socket = client_socket,
      .client_group = client_group,
      .tcp = tcp,
      .metrics = metrics,
      .max_connection_age = std::chrono::seconds(flags.max_connection_age),
      .staging_period = std::chrono::seconds(flags.staging_period),
      .access = {{flags.tls_cert, flags.tls_key, flags.client_ca}, flags.policy, flags.audit_log},
      .engine = {.keys_dir =
                     is_mounted ? std::filesystem::path(flags.keys_dir) : state_dir / "keys",
                 .keys_are_mounted = is_mounted,
                 .backend = flags.backend.value_or(crypto::BestBackend()),
                 .threads = flags.threads != 0 ? flags.threads : UsableCpus(),
                 .table_memory_bytes = flags.table_memory_mib << 20,
                 .hop_cache_bytes = flags.hop_cache_mib << 20,
                 .allow_weak_curves = flags.allow_weak_curves,
                 .encryption = {store_key, flags.convert_keys, flags.previous_store_key,
                                flags.check},
                 .signing = {PoolUseOf(flags), flags.verify_signatures}},
      .router_keys = {.files = flags.router_keys,
                      .slurm_files = flags.slurm,
                      .caches = flags.rtr,
                      .expiry = {.ignored = flags.ignore_expiry}},
  };
}

}  // namespace pathseal::server
