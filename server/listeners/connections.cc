#include "server/listeners/connections.h"

#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>

#include "base/address.h"
#include "base/metrics_page.h"
#include "base/state_folder.h"

namespace pathseal::server {

size_t CountConnections(const std::string& address) {
  const bool is_socket = address.starts_with("unix:");
  const std::string wanted =
      is_socket ? std::string(PathOfUnixAddress(address)) : address.substr(address.rfind(':'));
  return std::ranges::count_if(metrics::OpenDescriptors(), [&](int descriptor) {
    // An accepted socket has its listener's name, and a peer.
    TcpAddress own{.size = sizeof own.storage}, peer = own;
    if (getsockname(descriptor, reinterpret_cast<sockaddr*>(&own.storage), &own.size) != 0 ||
        getpeername(descriptor, reinterpret_cast<sockaddr*>(&peer.storage), &peer.size) != 0 ||
        is_socket != (own.storage.ss_family == AF_UNIX)) {
      return false;
    }
    return is_socket ? wanted == reinterpret_cast<const sockaddr_un&>(own.storage).sun_path
                     : own.ToString().ends_with(wanted);
  });
}

}  // namespace pathseal::server
