// What a process that holds keys asks of the kernel.
#pragma once

#include <signal.h>

namespace pathseal::server {

// Keeps its memory and its files from other users. Call it first.
void ProtectSecrets();

// The usual soft limit is what one listener's connections could use up.
void AllowAllDescriptors();

// Must precede the first thread, so that all inherit the mask and only sigwait sees the signals.
sigset_t BlockSignals();

}  // namespace pathseal::server
