#include "server/reload.h"

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "absl/log/log.h"
#include "server/handlers/methods.h"

namespace pathseal::server {
namespace {

// Follows --keys-dir on a thread of its own: a large folder takes seconds to read, and must hold up
// neither a new policy nor the exit.
class KeyFolderFollower {
 public:
  KeyFolderFollower(engine::Keys& keys, Rollover& rollover, FileWatch& folder)
      : keys_(keys),
        rollover_(rollover),
        folder_(folder),
        thread_([this](const std::stop_token& stop) { Run(stop); }) {}

  void ForceReload() {
    const std::lock_guard lock(mutex_);
    forced_ = true;
    wake_.notify_one();
  }

 private:
  void Run(const std::stop_token& stop) {
    while (true) {
      std::unique_lock lock(mutex_);
      wake_.wait_for(lock, stop, std::chrono::seconds(1), [this] { return forced_; });
      if (stop.stop_requested()) return;
      const bool force = std::exchange(forced_, false);
      lock.unlock();
      if (folder_.ShouldRead(force)) Reload({.force = force, .stop = stop});
    }
  }

  void Reload(const keystore::Reading& reading) {
    const absl::Status status = keys_.Reload(reading);
    if (absl::IsCancelled(status)) return;
    if (!status.ok()) {
      const bool is_gone = folder_.StaysMissing();
      LOG_IF(ERROR, keys_.store().size() > 0)
          << status.message()
          << (is_gone ? "; its keys are withdrawn" : "; its keys stay a moment");
      if (is_gone) keys_.Withdraw();
      return;
    }
    rollover_.Review();
    LOG(INFO) << "Read the key folder: stored keys " << keys_.store().size();
    const std::vector<absl::Status> damage = keys_.store().DamagedFiles();
    for (const absl::Status& each : damage) LOG(ERROR) << each.message() << "; good keys stay";
    if (!damage.empty()) folder_.RetryLater();
  }

  engine::Keys& keys_;
  Rollover& rollover_;
  FileWatch& folder_;
  std::mutex mutex_;
  std::condition_variable_any wake_;
  bool forced_ = false;
  std::jthread thread_;
};

}  // namespace

void ReloadUntilStopped(const sigset_t& signals, const Core& core, RpcServer& server,
                        std::optional<FileWatch>& key_folder) {
  std::optional<KeyFolderFollower> follower;
  if (key_folder) follower.emplace(core.engine.keys(), core.rollover, *key_folder);
  const timespec second{.tv_sec = 1};
  while (true) {
    const int received =
        sigtimedwait(&signals, nullptr, core.access.has_files() ? &second : nullptr);
    if (received == SIGTERM || received == SIGINT) return;
    if (received == SIGHUP) {
      LOG(INFO) << "Reading the files again";
      core.router_keys.Reload();
      if (follower) follower->ForceReload();
    }
    for (const absl::Status& error : core.access.Refresh(received == SIGHUP)) {
      LOG(ERROR) << error.message();
    }
    // Certificates expire without any change of a file.
    if (core.access.has_files()) server.CheckRights();
  }
}

}  // namespace pathseal::server
