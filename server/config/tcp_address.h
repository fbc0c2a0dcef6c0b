// Which TCP addresses the server may, and can, listen on.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/address.h"

namespace pathseal::server {

// Refuses addresses at which other machines could read and alter plaintext calls.
absl::Status RequireLoopback(std::span<const TcpAddress> addresses);

// Tries to bind each address, because gRPC and the HTTP server do not return why they cannot.
// Leaves out those that this machine lacks, such as ::1 for localhost, unless that is all of them.
absl::StatusOr<std::vector<std::string>> BindableAddresses(std::span<const TcpAddress> addresses,
                                                           bool may_be_in_use = false);

}  // namespace pathseal::server
