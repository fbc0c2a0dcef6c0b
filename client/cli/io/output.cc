#include "client/cli/io/output.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <filesystem>

#include "absl/strings/match.h"
#include "base/descriptor.h"
#include "base/status.h"
#include "base/wiping.h"
#include "client/cli/io/interrupt.h"
#include "crypto/base/secret.h"
#include "crypto/encoding/private_key_signs.h"

namespace pathseal::io {
namespace {

// It may be the only copy. A key's file is small, so the start of a large one is enough to look at.
absl::Status RefusePrivateKey(const std::string& path) {
  struct stat facts{};
  if (path == "-" || stat(path.c_str(), &facts) != 0 || !S_ISREG(facts.st_mode))
    return absl::OkStatus();
  SecretBytes start(std::min<size_t>(facts.st_size, 1 << 20));
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (file.get() < 0 || TEMP_FAILURE_RETRY(read(file.get(), start.data(), start.size())) < 0) {
    return absl::ErrnoToStatus(errno, "cannot tell whether " + path + " holds a private key");
  }
  // A store key is any random bytes, so only its name and mode tell.
  std::error_code ignored;
  const bool is_secret = std::filesystem::canonical(path, ignored).extension() == ".key" &&
                         (facts.st_mode & 077) == 0 && !start.empty() &&
                         !absl::StrContains(AsString(start), "PUBLIC KEY");
  if (!is_secret && !crypto::HoldsPrivateKey(start)) return absl::OkStatus();
  return BadInput(path,
                  " holds a private key, and is not replaced; choose another name for the output");
}

}  // namespace

absl::StatusOr<std::unique_ptr<Output>> Output::Create(const std::string& path, Secrecy secrecy,
                                                       const std::vector<std::string>& inputs) {
  for (const std::string& input : inputs) {
    if (path != "-" && IsSameFile(path, input)) {
      return BadInput(path, " is an input too; choose another name for the output");
    }
  }
  RETURN_IF_ERROR(RefusePrivateKey(path));
  std::unique_ptr<Output> output(new Output());
  output->path_ = path;
  const mode_t mode = secrecy == Secrecy::kSecret ? 0600 : 0666;
  constexpr int kFlags = O_WRONLY | O_CREAT | O_CLOEXEC;
  struct stat facts{};
  if (path == "-") {
    output->descriptor_ = Descriptor(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0));
  } else if (lstat(path.c_str(), &facts) == 0 && !S_ISREG(facts.st_mode)) {
    // A device, pipe or link must stay what it is.
    output->descriptor_ = Descriptor(open(path.c_str(), kFlags | O_TRUNC, mode));
  } else {
    const std::string temporary = absl::StrCat(path, ".", getpid(), ".part");
    output->descriptor_ = Descriptor(open(temporary.c_str(), kFlags | O_EXCL, mode));
    if (output->descriptor_.get() >= 0) output->temporary_ = temporary;
  }
  if (output->descriptor_.get() < 0 || fstat(output->descriptor_.get(), &facts) != 0)
    return output->Failure();
  // This also covers a file that the shell has opened for us.
  if (secrecy == Secrecy::kSecret && S_ISREG(facts.st_mode) &&
      fchmod(output->descriptor_.get(), mode) != 0) {
    return output->Failure();
  }
  return output;
}

Output::~Output() {
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

absl::Status Output::Write(std::string_view bytes) {
  while (!bytes.empty()) {
    RETURN_IF_ERROR(CheckInterrupt());
    const ssize_t size = write(descriptor_.get(), bytes.data(), bytes.size());
    if (size < 0 && errno != EINTR) return Failure();
    if (size > 0) bytes.remove_prefix(size);
  }
  return absl::OkStatus();
}

absl::Status Output::Commit(std::string_view last_bytes) {
  RETURN_IF_ERROR(Write(last_bytes));
  if (!descriptor_.Close()) return Failure();
  if (temporary_.empty()) return absl::OkStatus();
  RETURN_IF_ERROR(RefusePrivateKey(path_));  // A long job gives one time to appear.
  if (std::rename(temporary_.c_str(), path_.c_str()) != 0) return Failure();
  temporary_.clear();
  return absl::OkStatus();
}

bool Output::is_terminal() const { return isatty(descriptor_.get()) == 1; }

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
