// What the flags come to on this machine.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "engine/engine.h"
#include "rpki/router_keys.h"
#include "server/access/access.h"
#include "server/config/flags.h"

namespace pathseal::server {

struct Settings {
  std::filesystem::path state_dir, client_socket;
  std::optional<gid_t> client_group;
  std::vector<std::string> tcp, metrics;
  std::chrono::seconds max_connection_age, staging_period;
  AccessOptions access;
  engine::EngineOptions engine;
  rpki::RouterKeysOptions router_keys;
};

// The mistakes in the flags' values that no second start can mend.
absl::Status CheckValues(const Flags& flags);

// Also makes the state folder, and sees that the sockets and ports are free, unless --check is
// given.
absl::StatusOr<Settings> Prepare(const Flags& flags);

}  // namespace pathseal::server
