#include "client/io/output.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>

#include "base/status.h"
#include "client/io/interrupt.h"

namespace pathseal::io {

absl::StatusOr<std::unique_ptr<Output>> Output::Create(const std::string& path, Secrecy secrecy,
                                                       const std::vector<std::string>& inputs) {
  for (const std::string& input : inputs) {
    if (path != "-" && IsSameFile(path, input)) {
      return BadInput(path, " is an input too; choose another name for the output");
    }
  }
  std::unique_ptr<Output> output(new Output());
  output->path_ = path;
  const mode_t mode = secrecy == Secrecy::kSecret ? 0600 : 0666;
  constexpr int kFlags = O_WRONLY | O_CREAT | O_CLOEXEC;
  struct stat facts{};
  if (path == "-") {
    output->descriptor_ = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
  } else if (lstat(path.c_str(), &facts) == 0 && !S_ISREG(facts.st_mode)) {
    // A device, pipe or link must stay what it is.
    output->descriptor_ = open(path.c_str(), kFlags | O_TRUNC, mode);
  } else {
    const std::string temporary = absl::StrCat(path, ".", getpid(), ".part");
    output->descriptor_ = open(temporary.c_str(), kFlags | O_EXCL, mode);
    if (output->descriptor_ >= 0) output->temporary_ = temporary;
  }
  if (output->descriptor_ < 0 || fstat(output->descriptor_, &facts) != 0) return output->Failure();
  // This also covers a file that the shell has opened for us.
  if (secrecy == Secrecy::kSecret && S_ISREG(facts.st_mode) &&
      fchmod(output->descriptor_, mode) != 0) {
    return output->Failure();
  }
  return output;
}

Output::~Output() {
  if (descriptor_ >= 0) close(descriptor_);
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

absl::Status Output::Write(std::string_view bytes) {
  while (!bytes.empty()) {
    RETURN_IF_ERROR(CheckInterrupt());
    const ssize_t size = write(descriptor_, bytes.data(), bytes.size());
    if (size < 0 && errno != EINTR) return Failure();
    if (size > 0) bytes.remove_prefix(size);
  }
  return absl::OkStatus();
}

absl::Status Output::Commit(std::string_view last_bytes) {
  RETURN_IF_ERROR(Write(last_bytes));
  if (close(std::exchange(descriptor_, -1)) != 0) return Failure();
  if (!temporary_.empty() && std::rename(temporary_.c_str(), path_.c_str()) != 0) return Failure();
  temporary_.clear();
  return absl::OkStatus();
}

bool Output::is_terminal() const { return isatty(descriptor_) == 1; }

absl::Status Output::Failure() const {
  const int error = errno;
  return absl::ErrnoToStatus(error, "cannot write " + (path_ == "-" ? "standard output" : path_));
}

bool IsSameFile(const std::string& a, const std::string& b) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  return fs::equivalent(a, b, ignored) ||
         fs::absolute(a, ignored).lexically_normal() == fs::absolute(b, ignored).lexically_normal();
}

}  // namespace pathseal::io
