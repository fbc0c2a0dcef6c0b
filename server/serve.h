// Puts the parts together, serves, and takes them apart.
#pragma once

#include <signal.h>

#include "absl/status/status.h"
#include "server/config/settings.h"

namespace pathseal::server {

// Returns once one of the blocked `signals` says to stop.
absl::Status Serve(Settings settings, const sigset_t& signals);

}  // namespace pathseal::server
