// The variables that every client honours, but for one that runs setuid.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace pathseal::client {

// `given`, or else $PATHSEAL_SERVER, or else the socket of a server that was started without flags.
// A bare path becomes a socket's address.
absl::StatusOr<std::string> FindServer(std::string given = "");

// Whether the address stays on this machine, and so takes no TLS.
bool IsSocket(std::string_view address);

// Paths, but for the name. Empty where not given.
struct TlsSettings {
  std::string server_ca, certificate, key, server_name;
};

// `given`, with its gaps filled from $PATHSEAL_SERVER_CA, $PATHSEAL_TLS_CERT, $PATHSEAL_TLS_KEY and
// $PATHSEAL_SERVER_NAME. Empty for a socket, or if nothing is set. Settings that ask for TLS but
// do not suffice are an error, never plaintext.
absl::StatusOr<std::optional<TlsSettings>> FindTls(std::string_view address,
                                                   TlsSettings given = {});

}  // namespace pathseal::client
