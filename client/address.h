// Where a local server keeps its state and its socket.
#pragma once

#include <filesystem>
#include <string>

#include "absl/status/statusor.h"

namespace pathseal::client {

// $XDG_STATE_HOME/pathseal, or else ~/.local/state/pathseal.
absl::StatusOr<std::filesystem::path> DefaultStateDir();

// The gRPC address of a Unix socket.
std::string UnixAddress(const std::filesystem::path& socket);

// The gRPC address of the server that runs with `--state-dir state_dir`.
std::string SocketAddress(const std::filesystem::path& state_dir);

}  // namespace pathseal::client
