// Threads that give way to requests.
#pragma once

namespace pathseal::precompute {

// Names the calling thread, in up to 15 characters, raises its niceness, which Linux keeps per
// thread, and asks for short turns on the CPU. If the system refuses, it runs on as it was.
void EnterBackground(const char* name, int niceness);

}  // namespace pathseal::precompute
