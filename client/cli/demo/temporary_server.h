// A real pathseald that leaves nothing behind.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"

namespace pathseal::demo {

class TemporaryServer {
 public:
  // Runs the pathseald that came with this program, with `router_keys` as its key file.
  // Returns once `is_ready` says so of its address. Its keys are thrown away, so its nonces are
  // pooled.
  static absl::StatusOr<std::unique_ptr<TemporaryServer>> Start(
      std::string_view router_keys, absl::FunctionRef<bool(const std::string&)> is_ready);

  TemporaryServer(const TemporaryServer&) = delete;
  ~TemporaryServer();  // Stops it and removes its folder.

  const std::filesystem::path& folder() const { return folder_; }
  std::string address() const;

  // All the CPU time that it has used. Waits for its background work, such as refilling the nonce
  // pool, so that this is charged to the requests that caused it.
  double SettledCpuSeconds() const;

 private:
  explicit TemporaryServer(std::filesystem::path folder) : folder_(std::move(folder)) {}
  absl::Status Spawn(const std::filesystem::path& program);

  const std::filesystem::path folder_;
  pid_t process_ = 0;
};

}  // namespace pathseal::demo
