#include "precompute/restore_watch.h"

#include <cpuid.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstddef>
#include <limits>
#include <utility>

#include "absl/log/check.h"
#include "crypto/scheme/random.h"

namespace pathseal::precompute {
namespace {

bool HasHypervisor() {
  unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
  __cpuid(1, eax, ebx, ecx, edx);
  // A paravirtual Xen guest may see the real CPU's bits.
  return ecx >> 31 != 0 || access("/sys/hypervisor/type", F_OK) == 0;
}

// Linux gives its first PID namespace a fixed number, PROC_PID_INIT_INO.
bool HasOwnProcessIds() {
  constexpr ino_t kFirstNamespace = 0xeffffffc;
  struct stat facts{};
  return stat("/proc/self/ns/pid", &facts) != 0 || facts.st_ino != kFirstNamespace;
}

// Nothing is ever written to it, so its inode's number and time stay as they were made.
Descriptor OpenPipe() {
  std::array<int, 2> ends{};
  PCHECK(pipe2(ends.data(), O_CLOEXEC) == 0);
  const Descriptor unused(ends[1]);
  return Descriptor(ends[0]);
}

// It never expires, but a read fails once with ECANCELED after the clock is set.
Descriptor WatchClock() {
  Descriptor timer(timerfd_create(CLOCK_REALTIME, TFD_NONBLOCK | TFD_CLOEXEC));
  const itimerspec never{.it_value = {.tv_sec = std::numeric_limits<time_t>::max()}};
  PCHECK(timerfd_settime(timer.get(), TFD_TIMER_ABSTIME | TFD_TIMER_CANCEL_ON_SET, &never,
                         nullptr) == 0);
  return timer;
}

}  // namespace

Machine Machine::This() {
  return {.is_virtual = HasHypervisor(),
          .in_container = HasOwnProcessIds(),
          .has_cpu_random = crypto::CpuHasRandom()};
}

// The start of the page, as Linux's vmclock-abi.h lays it out. The hypervisor writes it.
struct RestoreWatch::VmClock {
  // The disruption marker is not enough: it promises only to follow migrations.
  bool HasGenerationCounter() const {
    constexpr uint32_t kMagic = 0x4b4c4356;
    constexpr uint64_t kCounterIsPresent = 1 << 8;
    return magic == kMagic && size >= sizeof(VmClock) && version == 1 &&
           (flags & kCounterIsPresent) != 0;
  }

  uint32_t magic, size;
  uint16_t version;
  alignas(8) uint64_t disruption_marker;
  std::atomic<uint64_t> flags;
  std::array<uint8_t, 72> clock;
  std::atomic<uint64_t> generation;
};

RestoreWatch::RestoreWatch(const std::filesystem::path& vmclock)
    : pipe_(OpenPipe()), timer_(WatchClock()) {
  static_assert(offsetof(VmClock, flags) == 24 && offsetof(VmClock, generation) == 104);
  const Descriptor device(open(vmclock.c_str(), O_RDONLY | O_CLOEXEC));
  // The driver maps exactly one page, and only for reading.
  constexpr size_t kPageSize = 4096;
  if (void* page = mmap(nullptr, kPageSize, PROT_READ, MAP_SHARED, device.get(), 0);
      page != MAP_FAILED) {
    page_.reset(static_cast<VmClock*>(page), [](VmClock* each) { munmap(each, kPageSize); });
    if (!page_->HasGenerationCounter()) page_.reset();
  }
  marks_ = ReadMarks();
}

RestoreWatch::Marks RestoreWatch::ReadMarks() const {
  struct stat pipe{};
  PCHECK(fstat(pipe_.get(), &pipe) == 0);
  // One aligned word needs no sequence lock.
  return {page_ ? page_->generation.load() : 0, pipe.st_ino, pipe.st_ctim.tv_sec,
          pipe.st_ctim.tv_nsec};
}

uint64_t RestoreWatch::Look() {
  const std::lock_guard lock(mutex_);
  uint64_t ticks = 0;
  const bool clock_was_set = read(timer_.get(), &ticks, sizeof ticks) > 0 || errno != EAGAIN;
  const Marks before = std::exchange(marks_, ReadMarks());
  if (clock_was_set || marks_ != before) ++signs_;
  return signs_;
}

}  // namespace pathseal::precompute
