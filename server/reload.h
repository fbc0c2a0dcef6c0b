// Reading keys, certificates and the policy again while serving.
#pragma once

#include <signal.h>

#include <optional>

#include "base/watch.h"
#include "server/listeners/rpc_server.h"

namespace pathseal::server {

// Follows changes of the files, and SIGHUP, until a signal says to stop. `key_folder` watches
// --keys-dir.
void ReloadUntilStopped(const sigset_t& signals, const Core& core, RpcServer& server,
                        std::optional<FileWatch>& key_folder);

}  // namespace pathseal::server
