// Threads that give way to requests.
#pragma once

#include <sys/prctl.h>
#include <unistd.h>

#include <tuple>

namespace pathseal::precompute {

// Names the calling thread, in up to 15 characters, and raises its niceness, which Linux keeps per
// thread. If the system refuses, the thread merely runs on as it was.
inline void EnterBackground(const char* name, int niceness) {
  prctl(PR_SET_NAME, name);
  std::ignore = nice(niceness);
}

}  // namespace pathseal::precompute
