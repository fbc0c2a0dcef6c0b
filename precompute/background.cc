#include "precompute/background.h"

#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdint>
#include <tuple>

namespace pathseal::precompute {
namespace {

// The kernel's sched_attr, which the C library may not declare.
struct Scheduling {
  uint32_t size = sizeof(Scheduling), policy;
  uint64_t flags;
  int32_t niceness;
  uint32_t priority;
  uint64_t turn_ns, deadline_ns, period_ns;
};

}  // namespace

void EnterBackground(const char* name, int niceness) {
  prctl(PR_SET_NAME, name);
  std::ignore = nice(niceness);
  // Linux 6.12 and later would let a thread finish a turn of milliseconds before a woken one runs.
  Scheduling scheduling{};
  if (syscall(SYS_sched_getattr, 0, &scheduling, sizeof scheduling, 0) != 0) return;
  scheduling.turn_ns = 400'000;
  syscall(SYS_sched_setattr, 0, &scheduling, 0);
}

}  // namespace pathseal::precompute
