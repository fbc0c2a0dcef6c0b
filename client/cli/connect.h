// Reaching the server that the command line names, or saying why not.
#pragma once

#include <chrono>
#include <string>

#include "absl/status/statusor.h"
#include "client/cli/commands.h"
#include "client/client.h"

namespace pathseal::cli {

// From --server, --state-dir, PATHSEAL_SERVER or the default state folder, in that order.
absl::StatusOr<std::string> ServerAddress(const Common& common);

// If no server answers, the error says how to start one. One that may be restarting is waited for.
absl::StatusOr<client::Client> Connect(const Common& common,
                                       std::chrono::seconds patience = std::chrono::seconds(3));

}  // namespace pathseal::cli
