// The C library's allocator, set up for a process that runs an engine.
#pragma once

#include <malloc.h>

namespace pathseal::engine {

// By default, each of many arenas would keep the memory of the largest messages that it has seen,
// and yet a large batch would fault its results in anew, while the workers wait.
inline void TuneTheHeap(int cpus) {
  mallopt(M_ARENA_MAX, cpus);
  mallopt(M_MMAP_THRESHOLD, 8 << 20);
  mallopt(M_TRIM_THRESHOLD, 32 << 20);
}

}  // namespace pathseal::engine
