// Notices that this process is a restored copy of itself, whose pooled nonces another copy has too.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <mutex>
#include <tuple>

#include "base/descriptor.h"

namespace pathseal::precompute {

// What decides whether a restore could go unnoticed. The defaults are the worst case.
struct Machine {
  static Machine This();

  bool is_virtual = true;
  bool in_container = true;
  bool has_cpu_random = false;  // Without it, two copies might refill their pools alike.
  std::filesystem::path vmclock = "/dev/vmclock0";
};

// It has three signs. The hypervisor changes the generation counter of its VMClock page before a
// restored machine runs. A process that is restored from a checkpoint gets new pipes. And waking
// from hibernation counts as setting the clock. Thread-safe.
class RestoreWatch {
 public:
  explicit RestoreWatch(const std::filesystem::path& vmclock);

  // Whether the hypervisor has promised to tell.
  bool has_generation_counter() const { return page_ != nullptr; }

  // Looks, at the price of two system calls. Returns how many looks so far have found a sign.
  uint64_t Look();

 private:
  struct VmClock;
  using Marks = std::tuple<uint64_t, ino_t, time_t, long>;

  Marks ReadMarks() const;

  std::shared_ptr<const VmClock> page_;  // Null without a generation counter.
  Descriptor pipe_, timer_;
  std::mutex mutex_;
  Marks marks_;
  uint64_t signs_ = 0;
};

}  // namespace pathseal::precompute
