#include "keystore/folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <cstdio>
#include <system_error>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"

namespace pathseal::keystore {
namespace {

namespace fs = std::filesystem;

// A file is written under this name, and gets its own only when it is whole.
constexpr char kDraft[] = ".draft";
constexpr size_t kLargestFile = 4096;

// Not absl::ErrnoToStatus: its NOT_FOUND and PERMISSION_DENIED would blame the client.
absl::Status Failure(int error, std::string_view action, const fs::path& path) {
  absl::StatusCode code = absl::StatusCode::kFailedPrecondition;
  if (error == EEXIST) code = absl::StatusCode::kAlreadyExists;
  if (error == ENOSPC || error == EDQUOT) code = absl::StatusCode::kResourceExhausted;
  if (error == EIO) code = absl::StatusCode::kInternal;
  return {code, absl::StrCat("cannot ", action, " ", QuotePath(path), ": ",
                             std::generic_category().message(error))};
}

// Each new folder is made durable in its parent, or a crash could take the keys with it.
absl::Status MakeFolders(const fs::path& path) {
  if (path.empty() || access(path.c_str(), F_OK) == 0) return absl::OkStatus();
  const fs::path parent = path.parent_path();
  if (parent != path) {
    if (absl::Status status = MakeFolders(parent); !status.ok()) return status;
  }
  if (mkdir(path.c_str(), 0700) != 0 && errno != EEXIST) return Failure(errno, "make", path);
  const int fd = open(parent.empty() ? "." : parent.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (fd < 0) return Failure(errno, "open", parent);
  const absl::Cleanup closer = [fd] { close(fd); };
  return fsync(fd) == 0 ? absl::OkStatus() : Failure(errno, "sync", parent);
}

}  // namespace

absl::StatusOr<crypto::SecretBytes> ReadSecretFile(const fs::path& path, size_t limit) {
  // Without O_NONBLOCK, opening a FIFO that nobody writes to would hang.
  const int fd = open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  if (fd < 0) return Failure(errno, "open", path);
  const absl::Cleanup closer = [fd] { close(fd); };
  fcntl(fd, F_SETFL, 0);
  crypto::SecretBytes contents(limit + 1);
  for (size_t size = 0; size < contents.size();) {
    const ssize_t count = TEMP_FAILURE_RETRY(read(fd, &contents[size], contents.size() - size));
    if (count < 0) return Failure(errno, "read", path);
    if (count == 0) contents.resize(size);
    size += count;
  }
  if (contents.size() > limit) return Failure(EFBIG, "read", path);
  return contents;
}

absl::StatusOr<std::vector<std::string>> ListFolder(const fs::path& path) {
  std::vector<std::string> names;
  std::error_code error;
  for (fs::directory_iterator entry(path, error), end; !error && entry != end;
       entry.increment(error)) {
    names.push_back(entry->path().filename());
  }
  if (error) return Failure(error.value(), "list", path);
  std::ranges::sort(names);
  return names;
}

std::string QuotePath(const fs::path& path) {
  return absl::StrCat("\"", absl::Utf8SafeCHexEscape(path.string()), "\"");
}

absl::StatusOr<std::unique_ptr<Folder>> Folder::Open(const fs::path& path) {
  if (absl::Status status = MakeFolders(path); !status.ok()) return status;
  const int fd = open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (fd < 0) return Failure(errno, "open the key folder", path);
  std::unique_ptr<Folder> folder(new Folder(path, fd));
  if (flock(fd, LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) return Failure(errno, "lock", path);
    return absl::FailedPreconditionError(
        absl::StrCat("another server is using the key folder ", QuotePath(path)));
  }
  unlinkat(fd, kDraft, 0);  // Left by a crash, if it is there.
  return folder;
}

Folder::~Folder() { close(fd_); }

absl::StatusOr<crypto::SecretBytes> Folder::Read(const std::string& name) const {
  return ReadSecretFile(path_ / name, kLargestFile);
}

absl::Status Folder::WriteDraft(ByteView contents) {
  // An old draft may be a second link to a key, so it is never opened.
  unlinkat(fd_, kDraft, 0);
  const int fd = openat(fd_, kDraft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  if (fd < 0) return Failure(errno, "write in", path_);
  const absl::Cleanup closer = [fd] { close(fd); };
  while (!contents.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(write(fd, contents.data(), contents.size()));
    if (count < 0) return Failure(errno, "write in", path_);
    contents = contents.subspan(count);
  }
  // The umask may have taken the owner's bits too.
  if (fchmod(fd, 0600) != 0 || fsync(fd) != 0) return Failure(errno, "write in", path_);
  return absl::OkStatus();
}

absl::Status Folder::Create(const std::string& name, ByteView contents) {
  absl::Status status = WriteDraft(contents);
  // Unlike a rename, a link never replaces its target.
  if (status.ok() && linkat(fd_, kDraft, fd_, name.c_str(), 0) != 0) {
    status = Failure(errno, "create", path_ / name);
  }
  unlinkat(fd_, kDraft, 0);
  if (!status.ok()) return status;
  status = Sync();
  if (!status.ok()) Remove(name).IgnoreError();
  return status;
}

absl::Status Folder::Replace(const std::string& name, ByteView contents) {
  absl::Status status = WriteDraft(contents);
  if (status.ok() && renameat(fd_, kDraft, fd_, name.c_str()) != 0) {
    status = Failure(errno, "replace", path_ / name);
  }
  unlinkat(fd_, kDraft, 0);
  return status.ok() ? Sync() : status;
}

absl::Status Folder::Remove(const std::string& name) {
  if (unlinkat(fd_, name.c_str(), 0) == 0 || errno == ENOENT) return absl::OkStatus();
  return Failure(errno, "remove", path_ / name);
}

absl::Status Folder::Sync() {
  return fsync(fd_) == 0 ? absl::OkStatus() : Failure(errno, "sync", path_);
}

std::string Folder::Describe(std::string_view name) const { return QuotePath(path_ / name); }

}  // namespace pathseal::keystore
