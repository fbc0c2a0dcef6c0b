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
#include "base/descriptor.h"
#include "crypto/scheme/keys.h"
#include "server/access/gate.h"

namespace pathseal::server {

struct AuditDetails {
  std::optional<crypto::Ski> ski;  // Of the version that was used or changed.
  std::string_view manner;         // Such as "forced"; ours, and not the client's.
};

struct AuditEvent {
  const Caller& caller;
  std::string_view method;
  std::optional<std::string_view> key;  // As the client sent it.
  size_t items;                         // That succeeded.
  absl::StatusCode code;
  AuditDetails details;
};

// Thread-safe. Without a file it records nothing.
class AuditLog {
 public:
  // Whoever is denied must not fill the disk by that, which would stop all signing. Callers without
  // a certificate have so many lines between them, and the others as many again.
  static constexpr uint64_t kDenialsPerSecond = 20;

  // Appends to `path` from now on; "-" is standard output. After a failure the old file stays.
  // A FIFO that has no reader yet is no failure: each line tries it again.
  absl::Status Open(const std::string& path);

  bool enabled() const { return enabled_; }

  // UNAVAILABLE if the line could not be written. What it tells of must then not happen.
  absl::Status Record(const AuditEvent& event);

  // Lines that could not be written.
  uint64_t lost() const { return lost_; }

 private:
  // These need the lock.
  absl::Status OpenFile();
  absl::Status Write(std::string line);

  std::atomic<bool> enabled_ = false;
  std::atomic<uint64_t> lost_ = 0;
  std::mutex mutex_;
  std::string path_;
  Descriptor file_;
  bool failing_ = false;
  bool mid_line_ = false;
  struct Denials {
    int64_t second = 0;
    uint64_t count = 0;     // In that second.
    uint64_t left_out = 0;  // Since the last line.
  } anonymous_, known_;
};

}  // namespace pathseal::server
