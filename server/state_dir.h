// The folder that holds the keys and the socket.
#pragma once

#include <filesystem>

#include "absl/status/status.h"

namespace pathseal::server {

// Makes the folder if need be, and checks that its socket can be bound: the path is short enough,
// and nothing is there but perhaps the socket of a dead server, which gRPC then replaces.
// Of two servers that start at once both may pass; the key store's lock stops the second.
absl::Status PrepareStateDir(const std::filesystem::path& state_dir);

std::filesystem::path SocketPath(const std::filesystem::path& state_dir);

}  // namespace pathseal::server
