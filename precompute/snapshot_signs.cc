#include "precompute/snapshot_signs.h"

#include <linux/netlink.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <limits>
#include <string_view>

#include "absl/log/log.h"
#include "absl/strings/match.h"

namespace pathseal::precompute {
namespace {

int ListenToKernel() {
  const int fd =
      socket(AF_NETLINK, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, NETLINK_KOBJECT_UEVENT);
  const sockaddr_nl address{.nl_family = AF_NETLINK, .nl_groups = 1};
  if (fd >= 0 && bind(fd, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0)
    return fd;
  PLOG(WARNING) << "Cannot hear the kernel's notice of a restored snapshot";
  if (fd >= 0) close(fd);
  return -1;
}

// It never expires, but becomes readable whenever the clock is set.
int WatchClock() {
  const int fd = timerfd_create(CLOCK_REALTIME, TFD_NONBLOCK | TFD_CLOEXEC);
  const itimerspec never{.it_value = {.tv_sec = std::numeric_limits<time_t>::max()}};
  if (fd < 0 ||
      timerfd_settime(fd, TFD_TIMER_ABSTIME | TFD_TIMER_CANCEL_ON_SET, &never, nullptr) != 0) {
    PLOG(WARNING) << "Cannot watch the clock for signs of a restored snapshot";
  }
  return fd;
}

}  // namespace

SnapshotSigns::SnapshotSigns() : SnapshotSigns(ListenToKernel(), WatchClock()) {}

SnapshotSigns::~SnapshotSigns() {
  for (const int fd : {events_, timer_}) {
    if (fd >= 0) close(fd);
  }
}

bool SnapshotSigns::Seen() {
  std::array<pollfd, 2> sources = {{{events_, POLLIN}, {timer_, POLLIN}}};
  if (poll(sources.data(), sources.size(), 0) == 0) return false;

  uint64_t ticks;
  bool seen = read(timer_, &ticks, sizeof ticks) > 0 || errno == ECANCELED;
  std::array<char, 4096> event;
  for (ssize_t size; (size = read(events_, event.data(), event.size())) != 0;) {
    if (size < 0 && errno != ENOBUFS) break;
    // Events that overflowed the queue may have held the notice.
    seen |= size < 0 || absl::StrContains(std::string_view(event.data(), size), "NEW_VMGENID=1");
  }
  return seen;
}

}  // namespace pathseal::precompute
