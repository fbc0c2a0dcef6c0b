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

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "base/files.h"
#include "base/status.h"
#include "base/wiping.h"
#include "keystore/format.h"

namespace pathseal::keystore {
namespace {

namespace fs = std::filesystem;

// A file is written under this name, and gets its own only when it is whole.
constexpr char kDraft[] = ".draft";

// Each new folder is made durable in its parent, or a crash could take the keys with it.
absl::Status MakeFolders(const fs::path& path) {
  if (path.empty() || access(path.c_str(), F_OK) == 0) return absl::OkStatus();
  const fs::path parent = path.parent_path();
  if (parent != path) {
    RETURN_IF_ERROR(MakeFolders(parent));
  }
  if (mkdir(path.c_str(), 0700) != 0 && errno != EEXIST) return FileError(errno, "make", path);
  const Descriptor above(
      open(parent.empty() ? "." : parent.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (above.get() < 0) return FileError(errno, "open", parent);
  return fsync(above.get()) == 0 ? absl::OkStatus() : FileError(errno, "sync", parent);
}

}  // namespace

absl::StatusOr<std::unique_ptr<Folder>> Folder::Open(const fs::path& path, Opening opening) {
  if (opening == Opening::kToServe) RETURN_IF_ERROR(MakeFolders(path));
  Descriptor folder(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  struct stat facts{};
  if (folder.get() < 0 || fstat(folder.get(), &facts) != 0) {
    return FileError(errno, "open the key folder", path);
  }
  const uid_t user = opening != Opening::kToServe && geteuid() == 0 ? facts.st_uid : geteuid();
  RETURN_IF_ERROR(CheckOwnership(facts, path, user));
  if (opening != Opening::kToRead && flock(folder.get(), LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) return FileError(errno, "lock", path);
    return absl::FailedPreconditionError(
        absl::StrCat("another server is using the key folder ", QuotePath(path)));
  }
  // Left by a crash, if it is there.
  if (opening != Opening::kToRead) unlinkat(folder.get(), kDraft, 0);
  return std::unique_ptr<Folder>(new Folder(path, std::move(folder), user, facts.st_gid));
}

absl::StatusOr<SecretBytes> Folder::Read(const std::string& name) const {
  // For another user, root follows no link: it could lead to a key that this user may not read.
  const int flags = O_RDONLY | O_NONBLOCK | O_CLOEXEC | (user_ != geteuid() ? O_NOFOLLOW : 0);
  const Descriptor file(openat(folder_.get(), name.c_str(), flags));
  struct stat facts{};
  if (file.get() < 0 || fstat(file.get(), &facts) != 0)
    return FileError(errno, "open", path_ / name);
  RETURN_IF_ERROR(CheckOwnership(facts, path_ / name, user_));
  return ReadSecretFile(file.get(), path_ / name, kLargestKeyFile);
}

absl::Status Folder::WriteDraft(ByteView contents) {
  // An old draft may be a second link to a key, so it is never opened.
  unlinkat(folder_.get(), kDraft, 0);
  const Descriptor draft(
      openat(folder_.get(), kDraft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  const int fd = draft.get();
  if (fd < 0) return FileError(errno, "write in", path_);
  while (!contents.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(write(fd, contents.data(), contents.size()));
    if (count < 0) return FileError(errno, "write in", path_);
    contents = contents.subspan(count);
  }
  if (user_ != geteuid() && fchown(fd, user_, group_) != 0) {
    return FileError(errno, "keep the owner of the files in", path_);
  }
  // The umask may have taken the owner's bits too.
  if (fchmod(fd, 0600) != 0 || fsync(fd) != 0) return FileError(errno, "write in", path_);
  return absl::OkStatus();
}

absl::Status Folder::Create(const std::string& name, ByteView contents) {
  absl::Status status = WriteDraft(contents);
  // Unlike a rename, a link never replaces its target.
  if (status.ok() && linkat(folder_.get(), kDraft, folder_.get(), name.c_str(), 0) != 0) {
    status = FileError(errno, "create", path_ / name);
  }
  unlinkat(folder_.get(), kDraft, 0);
  RETURN_IF_ERROR(status);
  status = Sync();
  if (!status.ok()) Remove(name).IgnoreError();
  return status;
}

absl::Status Folder::Replace(const std::string& name, ByteView contents) {
  absl::Status status = WriteDraft(contents);
  if (status.ok() && renameat(folder_.get(), kDraft, folder_.get(), name.c_str()) != 0) {
    status = FileError(errno, "replace", path_ / name);
  }
  unlinkat(folder_.get(), kDraft, 0);
  return status.ok() ? Sync() : status;
}

absl::Status Folder::Remove(const std::string& name) {
  if (unlinkat(folder_.get(), name.c_str(), 0) == 0 || errno == ENOENT) return absl::OkStatus();
  return FileError(errno, "remove", path_ / name);
}

absl::Status Folder::Sync() {
  return fsync(folder_.get()) == 0 ? absl::OkStatus() : FileError(errno, "sync", path_);
}

}  // namespace pathseal::keystore
