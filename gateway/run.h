// The running gateway: its listeners, sessions and signals, on one thread.
#pragma once

#include <filesystem>

#include "absl/status/status.h"
#include "gateway/config/config.h"

namespace pathseal::gateway {

// `config` came from `file`, which SIGHUP reads again. Returns OK after SIGTERM or SIGINT.
absl::Status Run(const std::filesystem::path& file, const Config& config);

}  // namespace pathseal::gateway
