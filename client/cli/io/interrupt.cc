#include "client/cli/io/interrupt.h"

#include <atomic>
#include <csignal>

namespace pathseal::io {
namespace {

std::atomic<int> caught = 0;

}  // namespace

void CatchInterrupts() {
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) {
    struct sigaction action{};
    sigaction(number, nullptr, &action);
    if (number == SIGHUP && action.sa_handler == SIG_IGN) continue;  // Under nohup.
    action.sa_handler = [](int received) { caught = received; };
    action.sa_flags = number == SIGINT ? SA_RESETHAND : 0;
    sigaction(number, &action, nullptr);
  }
}

absl::Status CheckInterrupt() {
  return caught == 0 ? absl::OkStatus() : absl::CancelledError("interrupted");
}

void ResumeInterrupt() {
  if (const int number = caught; number != 0) {
    std::signal(number, SIG_DFL);
    std::raise(number);
  }
}

}  // namespace pathseal::io
