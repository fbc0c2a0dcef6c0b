// The bound on unary requests that are waiting or running, beyond which callers are turned away.
#pragma once

#include <cstddef>
#include <mutex>

namespace pathseal::server {

// Thread-safe.
class Backlog {
 public:
  Backlog(size_t max_requests, size_t max_bytes)
      : spare_requests_(max_requests), spare_bytes_(max_bytes) {}

  // False if the request does not fit. Otherwise Leave must follow.
  bool Enter(size_t bytes) {
    const std::lock_guard lock(mutex_);
    if (spare_requests_ == 0 || spare_bytes_ < bytes) return false;
    --spare_requests_;
    spare_bytes_ -= bytes;
    return true;
  }

  void Leave(size_t bytes) {
    const std::lock_guard lock(mutex_);
    ++spare_requests_;
    spare_bytes_ += bytes;
  }

 private:
  std::mutex mutex_;
  size_t spare_requests_, spare_bytes_;
};

}  // namespace pathseal::server
