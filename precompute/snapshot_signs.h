// Notices that this process may be a restored copy of itself.
#pragma once

namespace pathseal::precompute {

// Linux gives two signs: an event when the hypervisor changes the machine's generation ID, and a
// step of the wall clock, which includes waking from sleep. Either may come late, or not at all.
// Not thread-safe.
class SnapshotSigns {
 public:
  SnapshotSigns();
  // Takes over two descriptors that do not block. A negative one gives no signs.
  SnapshotSigns(int kernel_events, int clock_timer) : events_(kernel_events), timer_(clock_timer) {}
  SnapshotSigns(const SnapshotSigns&) = delete;
  ~SnapshotSigns();

  // Whether there has been a sign since the last call. Usually one system call.
  bool Seen();

 private:
  const int events_, timer_;
};

}  // namespace pathseal::precompute
