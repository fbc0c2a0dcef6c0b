#include "server/access/audit_log.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <filesystem>
#include <utility>

#include "absl/log/log.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/escape.h"
#include "base/files.h"
#include "base/limits.h"
#include "base/status.h"
#include "crypto/encoding/private_key_signs.h"

namespace pathseal::server {
namespace {

constexpr int kPatienceMs = 1000;

// Without the closing brace.
std::string Describe(const AuditEvent& event, absl::Time time) {
  std::string line = absl::StrCat(
      R"({"time":")", absl::FormatTime("%Y-%m-%dT%H:%M:%E6SZ", time, absl::UTCTimeZone()),
      R"(","listener":")", DoorName(event.caller.door), "\"");
  if (event.caller.door == Door::kTcp) {
    AppendJsonString(event.caller.address, line += R"(,"address":)");
    line += R"(,"identities":[)";
    for (const std::string& identity : event.caller.identities) {
      AppendJsonString(identity, line += line.back() == '[' ? "" : ",");
    }
    line += "]";
  }
  absl::StrAppend(&line, R"(,"method":")", event.method, "\"");
  // A longer name may be a key that was pasted into the wrong field.
  if (event.key && event.key->size() <= kLongestKeyName)
    AppendJsonString(*event.key, line += R"(,"key":)");
  const auto& [ski, manner] = event.details;
  if (ski) absl::StrAppend(&line, R"(,"ski":")", absl::BytesToHexString(AsString(*ski)), "\"");
  if (!manner.empty()) absl::StrAppend(&line, R"(,"manner":")", manner, "\"");
  absl::StrAppend(&line, R"(,"items":)", event.items, R"(,"status":")",
                  absl::StatusCodeToString(event.code), "\"");
  return line;
}

// A log of ours may quote anything, as a name that a client sent.
bool IsKeyFile(const std::string& path) {
  if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored)) return false;
  const auto saved = ReadSecretFile(path, 64 << 10);
  return saved.ok() && !absl::StrContains(AsString(*saved), R"({"time":")") &&
         crypto::HoldsPrivateKey(*saved);
}

}  // namespace

absl::Status AuditLog::Open(const std::string& path) {
  const std::lock_guard lock(mutex_);
  path_ = path;
  enabled_ = true;
  absl::Status status = OpenFile();
  if (std::error_code ignored; status.ok() || !std::filesystem::is_fifo(path, ignored))
    return status;
  if (access(path.c_str(), W_OK) != 0) return status;
  file_ = Descriptor();
  LOG(WARNING) << "Nothing reads the audit log yet; until then no key is used or changed";
  return absl::OkStatus();
}

absl::Status AuditLog::OpenFile() {
  if (path_ != "-" && IsKeyFile(path_)) {
    return BadInput("the audit log ", Quote(path_), " holds a private key");
  }
  // With O_NONBLOCK, a FIFO that has no reader fails to open, and does not hang.
  constexpr int kFlags = O_WRONLY | O_APPEND | O_CREAT | O_NONBLOCK | O_CLOEXEC;
  Descriptor file(path_ == "-" ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
                               : open(path_.c_str(), kFlags, 0600));
  if (file.get() < 0) {
    return absl::ErrnoToStatus(errno, "cannot open the audit log " + Quote(path_));
  }
  file_ = std::move(file);
  return absl::OkStatus();
}

absl::Status AuditLog::Record(const AuditEvent& event) {
  if (!enabled_) return absl::OkStatus();
  const absl::Time now = absl::Now();
  std::string line = Describe(event, now);
  const std::lock_guard lock(mutex_);
  if (event.code == absl::StatusCode::kPermissionDenied) {
    const bool is_anonymous = event.caller.door == Door::kTcp && event.caller.identities.empty();
    Denials& denials = is_anonymous ? anonymous_ : known_;
    const int64_t second = absl::ToUnixSeconds(now);
    if (std::exchange(denials.second, second) != second) denials.count = 0;
    if (++denials.count > kDenialsPerSecond) {
      ++denials.left_out;
      return absl::OkStatus();
    }
  }
  for (const auto& [denials, kind] : {std::pair{&anonymous_, "anonymous"}, {&known_, "other"}}) {
    if (denials->left_out == 0) continue;
    absl::StrAppend(&line, ",\"", kind,
                    "_denials_left_out\":", std::exchange(denials->left_out, 0));
  }
  const absl::Status status = Write(std::move(line += "}\n"));
  if (failing_ == status.ok()) {
    failing_ = !status.ok();
    LOG_IF(ERROR, failing_) << "Cannot write to the audit log, so no key is used or changed: "
                            << status.message();
    LOG_IF(INFO, !failing_) << "The audit log is written again";
  }
  if (status.ok()) return absl::OkStatus();
  ++lost_;
  // Without the cause, which names a path.
  return absl::UnavailableError("the audit log cannot be written, so no key is used or changed");
}

absl::Status AuditLog::Write(std::string line) {
  // Lines for a file that has lost its last name would be written, and never read.
  if (struct stat facts{};
      fstat(file_.get(), &facts) != 0 || (facts.st_nlink == 0 && path_ != "-")) {
    RETURN_IF_ERROR(OpenFile());
  }
  if (mid_line_) line.insert(0, "\n");  // A line that was cut short must not spoil this one.
  for (std::string_view rest = line; !rest.empty();) {
    // A reader that has stopped is waited for once, and then not until it reads again.
    pollfd sink = {file_.get(), POLLOUT};
    if (poll(&sink, 1, failing_ ? 0 : kPatienceMs) == 0) {
      return absl::UnavailableError("its reader has stopped");
    }
    const ssize_t count =
        TEMP_FAILURE_RETRY(write(sink.fd, rest.data(), std::min<size_t>(rest.size(), PIPE_BUF)));
    if (count <= 0) return absl::ErrnoToStatus(errno, "write");
    mid_line_ = rest[count - 1] != '\n';
    rest.remove_prefix(count);
  }
  return absl::OkStatus();
}

}  // namespace pathseal::server
