#include "base/state_folder.h"

#include <cstdlib>

#include "absl/strings/str_replace.h"

namespace pathseal {

absl::StatusOr<std::filesystem::path> DefaultStateDir() {
  // The XDG specification says to ignore a relative path.
  if (const char* state = secure_getenv("XDG_STATE_HOME"); state != nullptr && state[0] == '/') {
    return std::filesystem::path(state) / "pathseal";
  }
  if (const char* home = secure_getenv("HOME"); home != nullptr && home[0] != '\0') {
    return std::filesystem::path(home) / ".local/state/pathseal";
  }
  return absl::FailedPreconditionError(
      "neither XDG_STATE_HOME nor HOME is set, so there is no default state folder");
}

std::filesystem::path SocketPath(const std::filesystem::path& state_dir) {
  return state_dir / "pathseald.sock";
}

std::string SocketAddress(const std::filesystem::path& state_dir) {
  return UnixAddress(SocketPath(state_dir));
}

std::string UnixAddress(const std::filesystem::path& socket) {
  // gRPC reads the address as a URI, in which these characters and a leading "//" have a meaning.
  return "unix:" + absl::StrReplaceAll(socket.lexically_normal().string(),
                                       {{"%", "%25"}, {"?", "%3F"}, {"#", "%23"}, {",", "%2C"}});
}

std::string PathOfUnixAddress(std::string_view address) {
  return absl::StrReplaceAll(address.substr(address.find(':') + 1),
                             {{"%25", "%"}, {"%3F", "?"}, {"%23", "#"}, {"%2C", ","}});
}

}  // namespace pathseal
