#include "server/state_dir.h"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <string>
#include <system_error>

#include "absl/cleanup/cleanup.h"
#include "absl/log/log.h"
#include "absl/strings/str_cat.h"

namespace pathseal::server {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMaxSocketPath = sizeof(sockaddr_un::sun_path) - 1;

bool IsListening(const std::string& path) {
  const int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  if (fd < 0) return false;
  const absl::Cleanup closer = [fd] { close(fd); };
  sockaddr_un address{.sun_family = AF_UNIX};
  path.copy(address.sun_path, kMaxSocketPath);
  // EAGAIN means that the listener's queue is full.
  return connect(fd, reinterpret_cast<sockaddr*>(&address), sizeof address) == 0 || errno == EAGAIN;
}

}  // namespace

fs::path SocketPath(const fs::path& state_dir) { return state_dir / "pathseald.sock"; }

absl::Status PrepareStateDir(const fs::path& state_dir) {
  const std::string socket_path = SocketPath(state_dir);
  if (socket_path.size() > kMaxSocketPath) {
    return absl::InvalidArgumentError(absl::StrCat(
        "the socket's path ", socket_path, " has ", socket_path.size(), " bytes, and Linux allows ",
        kMaxSocketPath, "; give --state-dir a shorter path, or a short symbolic link"));
  }

  std::error_code error;
  fs::create_directories(state_dir, error);
  if (!error && access(state_dir.c_str(), W_OK | X_OK) != 0) {
    error.assign(errno, std::generic_category());
  }
  if (error) {
    return absl::ErrnoToStatus(error.value(),
                               absl::StrCat("cannot use the state folder ", state_dir.native()));
  }
  if ((fs::status(state_dir, error).permissions() & fs::perms::others_write) != fs::perms::none) {
    LOG(WARNING) << "Any user may write to " << state_dir << ", and so pose as this server";
  }

  const fs::file_status existing = fs::symlink_status(socket_path, error);
  if (!fs::exists(existing)) return absl::OkStatus();
  if (!fs::is_socket(existing)) {
    return absl::FailedPreconditionError(
        absl::StrCat(socket_path, " is not a socket; move it out of the way"));
  }
  if (IsListening(socket_path)) {
    return absl::FailedPreconditionError(absl::StrCat("another server is running on ", socket_path,
                                                      "; stop it, or choose another --state-dir"));
  }
  return absl::OkStatus();
}

}  // namespace pathseal::server
