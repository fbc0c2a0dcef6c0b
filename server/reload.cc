#include "server/reload.h"

#include <vector>

#include "absl/log/log.h"
#include "server/handlers/methods.h"

namespace pathseal::server {
namespace {

void ReloadKeys(engine::Keys& keys, FileWatch& folder) {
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

}  // namespace

void ReloadUntilStopped(const sigset_t& signals, const Core& core, RpcServer& server,
                        std::optional<FileWatch>& key_folder) {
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

}  // namespace pathseal::server
