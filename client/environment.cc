#include "client/environment.h"

#include <cstdlib>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "base/address.h"
#include "base/state_folder.h"
#include "base/status.h"

namespace pathseal::client {
namespace {

void FillFrom(const char* variable, std::string& value) {
  if (const char* set = secure_getenv(variable); value.empty() && set != nullptr) value = set;
}

}  // namespace

absl::StatusOr<std::string> FindServer(std::string given) {
  FillFrom("PATHSEAL_SERVER", given);
  if (given.empty()) {
    ASSIGN_OR_RETURN(const auto state_dir, DefaultStateDir());
    return SocketAddress(state_dir);
  }
  // gRPC would take anything without a port, a misspelt path too, for a host to look up.
  if (given.starts_with('/') || given.starts_with('.')) return UnixAddress(given);
  if (IsSocket(given)) return given;
  for (const std::string_view scheme : {"dns:", "ipv4:", "ipv6:"}) {
    if (given.starts_with(scheme)) return given;
  }
  for (const std::string_view member : absl::StrSplit(given, ',')) {
    if (HostPort::Parse(absl::StripAsciiWhitespace(member)).ok()) continue;
    return BadInput("the server's address must be unix:PATH or HOST:PORT, not \"", member, "\"");
  }
  return given;
}

bool IsSocket(std::string_view address) {
  return address.starts_with("unix:") || address.starts_with("unix-abstract:");
}

absl::StatusOr<std::optional<TlsSettings>> FindTls(std::string_view address, TlsSettings given) {
  if (IsSocket(address)) return std::nullopt;
  FillFrom("PATHSEAL_SERVER_CA", given.server_ca);
  FillFrom("PATHSEAL_TLS_CERT", given.certificate);
  FillFrom("PATHSEAL_TLS_KEY", given.key);
  FillFrom("PATHSEAL_SERVER_NAME", given.server_name);
  if (given.certificate.empty() != given.key.empty()) {
    return BadInput(
        "--tls-cert and --tls-key go together, as do PATHSEAL_TLS_CERT and PATHSEAL_TLS_KEY");
  }
  if (!given.server_ca.empty()) return given;
  if (given.key.empty() && given.server_name.empty()) return std::nullopt;
  return BadInput("TLS needs --server-ca, or PATHSEAL_SERVER_CA");
}

}  // namespace pathseal::client
