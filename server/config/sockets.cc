#include "server/config/sockets.h"

#include <grp.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <string>
#include <system_error>

#include "absl/log/log.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "base/address.h"
#include "base/files.h"
#include "base/state_folder.h"
#include "base/status.h"

namespace pathseal::server {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMaxSocketPath = sizeof(sockaddr_un::sun_path) - 1;

// Whoever can rename a folder on the way could put their own in its place, pose as the server, and
// be handed the keys that are imported. A sticky folder, such as /tmp, allows no such thing.
absl::Status CheckFoldersAbove(fs::path path, uid_t user) {
  constexpr uid_t kUnmapped = 65534;  // As which a user namespace shows the real root.
  while (path != path.parent_path()) {
    path = path.parent_path();
    struct stat facts{};
    if (stat(path.c_str(), &facts) != 0) continue;
    if ((facts.st_mode & S_ISVTX) != 0) facts.st_mode &= ~(S_IWGRP | S_IWOTH);
    if (facts.st_gid == getegid()) facts.st_mode &= ~S_IWGRP;  // As a umask of 002 leaves it.
    if (facts.st_uid == kUnmapped) facts.st_uid = 0;
    RETURN_IF_ERROR(CheckOwnership(facts, path, user));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status PrepareStateDir(const fs::path& state_dir, StateUse use, bool only_check) {
  std::error_code error;
  if (only_check && !fs::exists(state_dir, error) && !error) return absl::OkStatus();
  const bool serves = !only_check && use != StateUse::kConversion;
  if (serves) fs::create_directories(state_dir, error);
  struct stat facts{};
  if (!error &&
      (access(state_dir.c_str(), W_OK | X_OK) != 0 || stat(state_dir.c_str(), &facts) != 0)) {
    error.assign(errno, std::generic_category());
  }
  if (error) {
    return absl::ErrnoToStatus(error.value(),
                               absl::StrCat("cannot use the state folder ", state_dir.native()));
  }
  const uid_t user = !serves && geteuid() == 0 ? facts.st_uid : geteuid();
  RETURN_IF_ERROR(CheckOwnership(facts, state_dir, user));
  if (use != StateUse::kStore) return absl::OkStatus();
  RETURN_IF_ERROR(CheckFoldersAbove(fs::absolute(state_dir, error), user));
  return CheckFoldersAbove(fs::canonical(state_dir, error), user);
}

absl::Status CheckSocketLength(const std::string& socket_path, std::string_view flag) {
  if (socket_path.size() > kMaxSocketPath) {
    return absl::InvalidArgumentError(absl::StrCat(
        "the socket's path ", socket_path, " has ", socket_path.size(), " bytes, and Linux allows ",
        kMaxSocketPath, "; give ", flag, " a shorter path, or a short symbolic link"));
  }
  return absl::OkStatus();
}

absl::Status CheckPlaceOfSocket(const fs::path& socket, const fs::path& state_dir) {
  if (socket.empty()) return absl::OkStatus();
  std::error_code error;
  const fs::file_status existing = fs::symlink_status(socket, error);
  if (fs::exists(existing) && !fs::is_socket(existing)) {
    return absl::FailedPreconditionError(
        absl::StrCat(socket.native(), " is not a socket; move it out of the way"));
  }
  const auto resolved = [&](const fs::path& path) {
    return (fs::weakly_canonical(fs::absolute(path, error), error) / "").native();
  };
  const std::string folder = resolved(fs::absolute(socket, error).parent_path());
  if (!resolved(state_dir).starts_with(folder) && access(folder.c_str(), W_OK | X_OK) != 0)
    return absl::ErrnoToStatus(errno, "cannot make the socket " + socket.native());
  return absl::OkStatus();
}

absl::Status CheckSocketIsFree(const std::string& socket_path, std::string_view flag) {
  if (!socket_path.empty() && TryToConnect(socket_path) == 0) {
    return absl::FailedPreconditionError(absl::StrCat("another server is running on ", socket_path,
                                                      "; stop it, or choose another ", flag));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::optional<gid_t>> FindGroup(const std::string& name) {
  if (name.empty()) return std::nullopt;
  if (const group* entry = getgrnam(name.c_str())) return entry->gr_gid;
  if (gid_t number; absl::SimpleAtoi(name, &number)) return number;
  return absl::NotFoundError("--client-group: there is no group " + name);
}

absl::Status OpenToGroup(const fs::path& socket, std::optional<gid_t> group) {
  if (group && lchown(socket.c_str(), -1, *group) != 0) {
    return absl::ErrnoToStatus(errno,
                               absl::StrCat("cannot give ", socket.native(), " to group ", *group,
                                            ", of which this user must be a member"));
  }
  if (chmod(socket.c_str(), 0660) != 0)
    return absl::ErrnoToStatus(errno, "cannot open up " + socket.native());
  std::error_code error;
  const fs::path folder = fs::absolute(socket, error).parent_path();
  if ((fs::status(folder, error).permissions() &
       (fs::perms::group_exec | fs::perms::others_exec)) == fs::perms::none) {
    LOG(WARNING) << "No other user may enter " << folder << ", so none can reach the client socket";
  }
  return absl::OkStatus();
}

}  // namespace pathseal::server
