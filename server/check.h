// `pathseald --check`: whether a server would start with these settings.
#pragma once

#include "absl/status/status.h"
#include "server/config/settings.h"

namespace pathseal::server {

// Prints a line for each part. It writes nothing, locks nothing and connects to no cache, so a
// server may be running.
absl::Status Check(const Settings& settings);

}  // namespace pathseal::server
