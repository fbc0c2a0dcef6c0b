// Lets a command clean up after itself when a signal tells it to stop.
#pragma once

#include "absl/status/status.h"

namespace pathseal::io {

// From here on, SIGINT, SIGTERM, SIGHUP and SIGPIPE only make CheckInterrupt fail.
// A second Ctrl-C ends the process at once.
void CatchInterrupts();

absl::Status CheckInterrupt();

// Ends the process by the signal that was caught, if any was, as its parent expects.
void ResumeInterrupt();

}  // namespace pathseal::io
