// Somewhere to run the slices of a batch.
#pragma once

#include <algorithm>
#include <cstddef>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "base/status.h"
#include "engine/call.h"

namespace pathseal::engine {

// This one runs them on the calling thread, for a program that embeds verification. Workers has
// threads of its own.
class Runner {
 public:
  using Body = absl::FunctionRef<void(size_t begin, size_t end)>;

  virtual ~Runner() = default;

  // Covers [0, count) with slices of `slice_size`, best about 0.3 ms of work each, and returns when
  // none is running. Slices may run concurrently. If `call` ends first, the rest is dropped and its
  // status returned.
  virtual absl::Status Run(const Call& call, size_t count, size_t slice_size, Body body) {
    for (size_t begin = 0; begin < count; begin += slice_size) {
      RETURN_IF_ERROR(call.CheckDeadline());
      body(begin, std::min(count, begin + slice_size));
    }
    return absl::OkStatus();
  }

  // Runs task(0) and task(1), side by side if it can. For tasks so short that the caller had better
  // spin than sleep.
  virtual void RunBoth(absl::FunctionRef<void(size_t)> task) {
    task(0);
    task(1);
  }

  // How many of its threads have nothing to do.
  virtual size_t idle() const { return 0; }
};

}  // namespace pathseal::engine
