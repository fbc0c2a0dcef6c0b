#include "server/access/audit_log.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <utility>

#include "absl/log/log.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "client/io/escape.h"
#include "crypto/encoding/text.h"

namespace pathseal::server {
namespace {

constexpr std::array kDoorNames = {"socket", "client_socket", "tcp"};
constexpr size_t kLongestKeyName = 128;
constexpr int kPatienceMs = 1000;

// Without the closing brace.
std::string Describe(const AuditEvent& event, absl::Time time) {
  std::string line = absl::StrCat(
      R"({"time":")", absl::FormatTime("%Y-%m-%dT%H:%M:%E6SZ", time, absl::UTCTimeZone()),
      R"(","listener":")", kDoorNames[static_cast<size_t>(event.caller.door)], "\"");
  if (event.caller.door == Door::kTcp) {
    io::AppendJsonString(event.caller.address, line += R"(,"address":)");
    line += R"(,"identities":[)";
    for (const std::string& identity : event.caller.identities) {
      io::AppendJsonString(identity, line += line.back() == '[' ? "" : ",");
    }
    line += "]";
  }
  absl::StrAppend(&line, R"(,"method":")", event.method, "\"");
  // A longer name may be a key that was pasted into the wrong field.
  if (event.key && event.key->size() <= kLongestKeyName)
    io::AppendJsonString(*event.key, line += R"(,"key":)");
  absl::StrAppend(&line, R"(,"items":)", event.items, R"(,"status":")",
                  absl::StatusCodeToString(event.code), "\"");
  return line;
}

}  // namespace

AuditLog::~AuditLog() {
  if (fd_ >= 0) close(fd_);
}

absl::Status AuditLog::Open(const std::string& path) {
  const int fd = path == "-" ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
                             : open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
  if (fd < 0) return absl::ErrnoToStatus(errno, "cannot open the audit log " + crypto::Quote(path));
  const std::lock_guard lock(mutex_);
  if (const int old = std::exchange(fd_, fd); old >= 0) close(old);
  enabled_ = true;
  return absl::OkStatus();
}

void AuditLog::Record(const AuditEvent& event) {
  if (!enabled_) return;
  const absl::Time now = absl::Now();
  std::string line = Describe(event, now);
  const std::lock_guard lock(mutex_);
  if (event.caller.door == Door::kTcp && event.caller.identities.empty()) {
    if (std::exchange(second_, absl::ToUnixSeconds(now)) != absl::ToUnixSeconds(now))
      anonymous_lines_ = 0;
    if (++anonymous_lines_ > kAnonymousLinesPerSecond) {
      ++left_out_;
      return;
    }
  }
  if (left_out_ > 0)
    absl::StrAppend(&line, R"(,"anonymous_denials_left_out":)", std::exchange(left_out_, 0));
  Write(std::move(line += "}\n"));
}

void AuditLog::Write(std::string line) {
  if (mid_line_) line.insert(0, "\n");  // A line that was cut short must not spoil this one.
  for (std::string_view rest = line; !rest.empty();) {
    // A pipe whose reader has stopped must not stop the signing.
    pollfd sink = {fd_, POLLOUT};
    errno = ETIMEDOUT;
    const ssize_t count =
        poll(&sink, 1, failing_ ? 0 : kPatienceMs) == 0
            ? 0
            : TEMP_FAILURE_RETRY(write(fd_, rest.data(), std::min<size_t>(rest.size(), PIPE_BUF)));
    if (count <= 0) {
      PLOG_IF(ERROR, !std::exchange(failing_, true)) << "Cannot write to the audit log";
      ++lost_;
      return;
    }
    mid_line_ = rest[count - 1] != '\n';
    rest.remove_prefix(count);
  }
  failing_ = false;
}

}  // namespace pathseal::server
