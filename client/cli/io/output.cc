#include "client/cli/io/output.h"

#include <fcntl.h>
#include <sys/file.h>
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
#include "client/cli/io/key_forms.h"
#include "crypto/base/secret.h"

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
  if (!is_secret && !HoldsPastedPrivateKey(start)) return absl::OkStatus();
  return BadInput(path,
                  " holds a private key, and is not replaced; choose another name for the output");
}

// Where the links at `path` lead, which need not exist. Empty if they pass through /proc, as
// /dev/stdout does: such a link stands for a file that is open, and not for its name.
std::filesystem::path FollowLinks(std::filesystem::path path) {
  constexpr int kMostLinks = 40;  // As in Linux.
  std::error_code error;
  for (int links = 0; links < kMostLinks && is_symlink(path, error); ++links) {
    const std::filesystem::path folder = canonical(absolute(path, error).parent_path(), error);
    if (folder.native().starts_with("/proc/")) return {};
    path = folder / read_symlink(path, error);
  }
  return path;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Output>> Output::Create(const std::string& path, Secrecy secrecy,
                                                       const std::vector<std::string>& inputs,
                                                       Draft draft) {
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
  // Through the kernel first, which refuses loops, and links that others have planted in /tmp.
  const bool exists = path != "-" && stat(path.c_str(), &facts) == 0;
  if (path != "-" && !exists && errno != ENOENT) return output->Failure();
  const std::string target = FollowLinks(path);
  if (path == "-") {
    output->descriptor_ = Descriptor(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0));
  } else if (target.empty() || (exists && !S_ISREG(facts.st_mode))) {
    // A device or pipe must stay what it is.
    output->descriptor_ = Descriptor(open(path.c_str(), kFlags | O_TRUNC, mode));
  } else if (draft == Draft::kLasting) {
    output->target_ = target;
    RETURN_IF_ERROR(output->OpenLastingDraft(exists ? mode & facts.st_mode : mode));
  } else {
    const std::string temporary = absl::StrCat(target, ".", getpid(), ".part");
    // No more open than the file that it replaces.
    output->descriptor_ =
        Descriptor(open(temporary.c_str(), kFlags | O_EXCL, exists ? mode & facts.st_mode : mode));
    if (output->descriptor_.get() >= 0) output->temporary_ = temporary;
    output->target_ = target;
  }
  if (output->descriptor_.get() < 0 || fstat(output->descriptor_.get(), &facts) != 0) {
    return output->Failure();
  }
  // This also covers a file that the shell has opened for us.
  if (secrecy == Secrecy::kSecret && S_ISREG(facts.st_mode) &&
      fchmod(output->descriptor_.get(), mode) != 0) {
    return output->Failure();
  }
  return output;
}

absl::Status Output::Replace(const std::string& path, std::string_view bytes) {
  Output output;
  output.path_ = output.target_ = path;
  output.may_hit_a_key_ = false;
  RETURN_IF_ERROR(output.OpenLastingDraft(0600));
  RETURN_IF_ERROR(output.Rewind(0));
  return output.Commit(bytes);
}

absl::Status Output::OpenLastingDraft(mode_t mode) {
  std::filesystem::path draft = target_;
  draft.replace_filename(absl::StrCat(".", draft.filename().native(), ".part"));
  descriptor_ = Descriptor(open(draft.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, mode));
  if (descriptor_.get() < 0) return Failure();
  struct stat facts{}, named{};
  const bool is_taken = flock(descriptor_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  if (fstat(descriptor_.get(), &facts) != 0) return Failure();
  // Or that job has just finished, and what is open here is now its result.
  if (is_taken || lstat(draft.c_str(), &named) != 0 || named.st_ino != facts.st_ino)
    return BadInput("another job is writing ", path_);
  // Its name can be foreseen, so another user may have planted it.
  if (!S_ISREG(facts.st_mode) || facts.st_uid != geteuid() || facts.st_nlink != 1)
    return BadInput(draft.native(), " is not a draft of yours; remove it");
  temporary_ = draft;
  is_kept_ = facts.st_size > 0;
  return absl::OkStatus();
}

Output::~Output() {
  if (!temporary_.empty() && !is_kept_) unlink(temporary_.c_str());
}

absl::Status Output::Rewind(uint64_t size) {
  is_kept_ = size > 0;
  const bool ok =
      ftruncate(descriptor_.get(), size) == 0 && lseek(descriptor_.get(), 0, SEEK_END) >= 0;
  return ok ? absl::OkStatus() : Failure();
}

absl::Status Output::Keep() {
  is_kept_ = true;
  return fdatasync(descriptor_.get()) == 0 ? absl::OkStatus() : Failure();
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
  if (!temporary_.empty() && fsync(descriptor_.get()) != 0) return Failure();
  // The copy holds a lasting draft's lock until that has its name.
  const Descriptor lock(fcntl(descriptor_.get(), F_DUPFD_CLOEXEC, 0));
  if (!descriptor_.Close()) return Failure();
  if (temporary_.empty()) return absl::OkStatus();
  // A long job gives one time to appear.
  if (may_hit_a_key_) RETURN_IF_ERROR(RefusePrivateKey(target_));
  if (std::rename(temporary_.c_str(), target_.c_str()) != 0) return Failure();
  temporary_.clear();
  // A folder that may be written but not read cannot be synced.
  const std::filesystem::path above = (std::filesystem::path(".") / target_).parent_path();
  const Descriptor folder(open(above.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  return folder.get() < 0 || fsync(folder.get()) == 0 || errno == EINVAL ? absl::OkStatus()
                                                                         : Failure();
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
