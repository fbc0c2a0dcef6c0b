// The record of key management, denials and uses of private keys, as JSON Lines.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "server/access/gate.h"

namespace pathseal::server {

struct AuditEvent {
  const Caller& caller;
  std::string_view method;
  std::optional<std::string_view> key;  // As the client sent it.
  size_t items;                         // That succeeded.
  absl::StatusCode code;
};

// Thread-safe. Without a file it records nothing.
class AuditLog {
 public:
  // Anyone who reaches the port can be denied, and must not fill the disk by that.
  static constexpr uint64_t kAnonymousLinesPerSecond = 20;

  ~AuditLog();

  // Appends to `path` from now on; "-" is standard output. After a failure the old file stays.
  absl::Status Open(const std::string& path);

  bool enabled() const { return enabled_; }
  void Record(const AuditEvent& event);

  // Lines that could not be written.
  uint64_t lost() const { return lost_; }

 private:
  void Write(std::string line);  // Needs the lock.

  std::atomic<bool> enabled_ = false;
  std::atomic<uint64_t> lost_ = 0;
  std::mutex mutex_;
  int fd_ = -1;
  bool failing_ = false;
  bool mid_line_ = false;
  int64_t second_ = 0;
  uint64_t anonymous_lines_ = 0;  // In that second.
  uint64_t left_out_ = 0;         // Since the last line.
};

}  // namespace pathseal::server
