#include "server/config/tcp_address.h"

#include <sys/socket.h>

#include <algorithm>
#include <cerrno>

#include "absl/strings/str_cat.h"
#include "base/descriptor.h"

namespace pathseal::server {
namespace {

// Returns errno, or 0.
int TryBind(const TcpAddress& address) {
  const Descriptor trial(socket(address.storage.ss_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (trial.get() < 0) return errno;
  const int on = 1;  // Connections of an earlier server may linger.
  setsockopt(trial.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  return bind(trial.get(), address.get(), address.size) == 0 ? 0 : errno;
}

}  // namespace

absl::Status RequireLoopback(std::span<const TcpAddress> addresses) {
  const auto outside = std::ranges::find(addresses, false, &TcpAddress::IsLoopback);
  if (outside == addresses.end()) return absl::OkStatus();
  return absl::FailedPreconditionError(absl::StrCat(
      outside->ToString(),
      " is not a loopback address, and without TLS anyone on the network could forge "
      "verdicts; give --tls-cert and --tls-key, or --allow-plaintext if you trust that network"));
}

absl::StatusOr<std::vector<std::string>> BindableAddresses(std::span<const TcpAddress> addresses,
                                                           bool may_be_in_use) {
  std::vector<std::string> bindable;
  absl::Status last_failure;
  for (const TcpAddress& address : addresses) {
    const int error = TryBind(address);
    if (error == 0 || (error == EADDRINUSE && may_be_in_use)) {
      bindable.push_back(address.ToString());
      continue;
    }
    last_failure = absl::ErrnoToStatus(error, "cannot listen");
    if (error != EADDRNOTAVAIL && error != EAFNOSUPPORT) return last_failure;
  }
  if (bindable.empty()) return last_failure;
  return bindable;
}

}  // namespace pathseal::server
