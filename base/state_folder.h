// Where a local server keeps its state and its socket.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace pathseal {

// $XDG_STATE_HOME/pathseal, or else ~/.local/state/pathseal.
absl::StatusOr<std::filesystem::path> DefaultStateDir();

std::filesystem::path SocketPath(const std::filesystem::path& state_dir);

// The gRPC address of a Unix socket, and the path in such an address.
std::string UnixAddress(const std::filesystem::path& socket);
std::string PathOfUnixAddress(std::string_view address);

// The gRPC address of the server that runs with `--state-dir state_dir`.
std::string SocketAddress(const std::filesystem::path& state_dir);

}  // namespace pathseal
