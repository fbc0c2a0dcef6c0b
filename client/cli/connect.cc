#include "client/cli/connect.h"

#include <cerrno>
#include <filesystem>
#include <optional>
#include <string_view>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/address.h"
#include "base/escape.h"
#include "base/state_folder.h"
#include "base/status.h"
#include "client/checked_tls.h"
#include "client/environment.h"
#include "client/tries.h"
#include "proto/retries.h"

namespace pathseal::cli {
namespace {

// gRPC gives UNAVAILABLE for every failure to connect, so the kernel is asked for the cause.
bool EveryPortIsClosed(std::string_view address) {
  for (const std::string_view scheme : {"dns:", "ipv4:", "ipv6:"}) {
    absl::ConsumePrefix(&address, scheme);
  }
  address.remove_prefix(address.rfind('/') + 1);  // As in dns:///HOST:PORT.
  for (const std::string_view member : absl::StrSplit(address, ',')) {
    const auto resolved = ResolveTcpAddress(absl::StripAsciiWhitespace(member));
    if (!resolved.ok()) return false;
    for (const TcpAddress& each : *resolved) {
      // The second is for ::1 on a host without IPv6.
      const int error = TryToConnect(each);
      if (error != ECONNREFUSED && error != EADDRNOTAVAIL) return false;
    }
  }
  return true;
}

// A server that has only just stopped leaves the folder of its socket.
bool MayBeRestarting(std::string_view address, const absl::Status& failure) {
  if (!client::Tries::MayPass(failure)) return false;
  if (!absl::IsUnavailable(failure) || failure.message() == kShuttingDown) return true;
  if (!address.starts_with("unix:")) return client::IsSocket(address) || EveryPortIsClosed(address);
  const std::filesystem::path path = PathOfUnixAddress(address);
  std::error_code ignored;
  return TryToConnect(path) != EACCES && exists(absolute(path, ignored).parent_path(), ignored);
}

absl::Status NoServer(std::string_view address, std::string_view flag) {
  return absl::UnavailableError(absl::StrCat("no server answers at ", address,
                                             "; start one with `pathseald", flag,
                                             "`, or in a checkout with `./run serve", flag, "`"));
}

}  // namespace

absl::StatusOr<std::string> ServerAddress(const Common& common) {
  if (common.server.empty() && !common.state_dir.empty()) return SocketAddress(common.state_dir);
  return client::FindServer(common.server);
}

absl::StatusOr<client::Client> Connect(const Common& common, std::chrono::seconds patience) {
  ASSIGN_OR_RETURN(const std::string address, ServerAddress(common));
  ASSIGN_OR_RETURN(const auto tls,
                   client::ReadCheckedTls(address, {common.server_ca, common.tls_cert,
                                                    common.tls_key, common.server_name}));
  // A mistake, as in TLS, is told at once.
  absl::Status status =
      client::Client(address, {.tls = tls, .retry_for = {}}).GetServerInfo().status();
  if (patience.count() > 0 && MayBeRestarting(address, status))
    status = client::Client(address, {.tls = tls, .retry_for = patience}).GetServerInfo().status();
  if (status.ok()) return client::Client(address, {.tls = tls});
  if (!absl::IsUnavailable(status)) return At(address, status);

  if (address.starts_with("unix:") && TryToConnect(PathOfUnixAddress(address)) == EACCES) {
    return absl::PermissionDeniedError(absl::StrCat(
        "permission denied at ", address,
        "; run as the user who runs pathseald, or join the group of its --client-socket"));
  }
  if (client::IsSocket(address)) {
    return NoServer(address, common.state_dir.empty() ? "" : " --state-dir " + common.state_dir);
  }
  if (!EveryPortIsClosed(address)) {
    return absl::UnavailableError(absl::StrCat(
        "cannot talk to ", address, ": ", Printable(status.message()),
        tls ? "; check that it uses TLS, and that each side trusts the other's certificate"
            : "; if it uses TLS, give --server-ca"));
  }
  if (absl::StrContains(address, ',') || address.starts_with("dns:")) {
    return absl::UnavailableError(absl::StrCat("no replica answers at ", address));
  }
  return NoServer(address, " --listen " + address);
}

}  // namespace pathseal::cli
