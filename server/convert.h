// Changing the key store's encryption.
#pragma once

#include <string>

#include "absl/status/status.h"
#include "engine/engine.h"

namespace pathseal::server {

// Prints the names of the keys that it rewrote. `audit_log` may be empty.
absl::Status ConvertKeys(const engine::EngineOptions& options, const std::string& audit_log);

// Says what to do, if a store did not open for its encryption.
absl::Status WithAdvice(const absl::Status& status);

}  // namespace pathseal::server
