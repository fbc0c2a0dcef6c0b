// A file descriptor that closes itself.
#pragma once

#include <unistd.h>

#include <utility>

namespace pathseal {

class Descriptor {
 public:
  explicit Descriptor(int fd = -1) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Descriptor() {
    if (fd_ >= 0) close(fd_);
  }

  // For a file that was written, whose last error may show only now. Sets errno if it is false.
  [[nodiscard]] bool Close() { return close(std::exchange(fd_, -1)) == 0; }

  // To another owner.
  int Release() { return std::exchange(fd_, -1); }

  int get() const { return fd_; }  // Negative for none.

 private:
  int fd_;
};

}  // namespace pathseal
