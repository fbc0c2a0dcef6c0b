// The folder and the files of the server's Unix sockets.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>

#include "absl/status/statusor.h"

namespace pathseal::server {

enum class StateUse {
  kStore,       // The folders above it are checked too.
  kSocket,      // The keys are elsewhere. A platform's scratch volume may be open to all.
  kConversion,  // It must exist, and root acts for its owner.
};

// Makes the folder if need be. Refuses one that another user owns or can write to.
// With `only_check` it need not exist, is not made, and root acts for its owner.
absl::Status PrepareStateDir(const std::filesystem::path& state_dir, StateUse use, bool only_check);

absl::Status CheckSocketLength(const std::string& socket_path, std::string_view flag);

// gRPC replaces whatever has a socket's name, so this refuses all but a socket. Its folder must
// exist, unless it is made with the state folder. An empty path passes.
absl::Status CheckPlaceOfSocket(const std::filesystem::path& socket,
                                const std::filesystem::path& state_dir);

// No server may be running on it.
absl::Status CheckSocketIsFree(const std::string& socket_path, std::string_view flag);

// By name or number; empty for an empty name.
absl::StatusOr<std::optional<gid_t>> FindGroup(const std::string& name);

// Lets a group connect: the one given, or the one that the socket has.
absl::Status OpenToGroup(const std::filesystem::path& socket, std::optional<gid_t> group);

}  // namespace pathseal::server
