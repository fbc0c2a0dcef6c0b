// What a process that holds keys asks of the kernel, and tells those that watch it.
#pragma once

#include <signal.h>

#include <string_view>

namespace pathseal::server {

// Keeps its memory and its files from other users. Call it before any secret is read.
void ProtectSecrets();

// The usual soft limit is what one listener's connections could use up.
void AllowAllDescriptors();

// Must precede the first thread, so that all inherit the mask and only sigwait sees the signals.
sigset_t BlockSignals();

// Sends the log to standard error. Strangers can cause gRPC's lines, and choose parts of them. So
// those are escaped and bounded in rate, and those about TLS dropped: ours say more.
void StartLog();

// Tells systemd, if that has started us, as sd_notify(3) describes. `state` is such as "READY=1".
void NotifySupervisor(std::string_view state);

}  // namespace pathseal::server
