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
#include "base/status.h"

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
  const Descriptor above(
      open(parent.empty() ? "." : parent.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (above.get() < 0) return Failure(errno, "open", parent);
  return fsync(above.get()) == 0 ? absl::OkStatus() : Failure(errno, "sync", parent);
}

// Without O_NONBLOCK, opening a FIFO that nobody writes to would hang.
constexpr int kReadFlags = O_RDONLY | O_NONBLOCK | O_CLOEXEC;

absl::StatusOr<crypto::SecretBytes> ReadSecrets(int fd, const fs::path& path, size_t limit) {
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

}  // namespace

absl::StatusOr<crypto::SecretBytes> ReadSecretFile(const fs::path& path, size_t limit) {
  const Descriptor file(open(path.c_str(), kReadFlags));
  if (file.get() < 0) return Failure(errno, "open", path);
  return ReadSecrets(file.get(), path, limit);
}

absl::Status CheckOwnership(const struct stat& facts, const fs::path& path, uid_t user) {
  const bool is_foreign = facts.st_uid != user && facts.st_uid != 0;
  if (!is_foreign && (facts.st_mode & (S_IWGRP | S_IWOTH)) == 0) return absl::OkStatus();
  return absl::PermissionDeniedError(absl::StrCat(
      QuotePath(path),
      is_foreign ? absl::StrCat(" belongs to user ", facts.st_uid, ", not to user ", user)
                 : " can be written by other users",
      ", who could plant a key; check what it holds, and then ",
      is_foreign ? "chown it, or run as its owner" : "run `chmod go-w` on it"));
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

absl::StatusOr<std::unique_ptr<Folder>> Folder::Open(const fs::path& path, Opening opening) {
  if (opening == Opening::kToServe) RETURN_IF_ERROR(MakeFolders(path));
  Descriptor folder(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  struct stat facts{};
  if (folder.get() < 0 || fstat(folder.get(), &facts) != 0) {
    return Failure(errno, "open the key folder", path);
  }
  const uid_t user = opening == Opening::kToConvert && geteuid() == 0 ? facts.st_uid : geteuid();
  RETURN_IF_ERROR(CheckOwnership(facts, path, user));
  if (flock(folder.get(), LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) return Failure(errno, "lock", path);
    return absl::FailedPreconditionError(
        absl::StrCat("another server is using the key folder ", QuotePath(path)));
  }
  unlinkat(folder.get(), kDraft, 0);  // Left by a crash, if it is there.
  return std::unique_ptr<Folder>(new Folder(path, std::move(folder), user, facts.st_gid));
}

absl::StatusOr<crypto::SecretBytes> Folder::Read(const std::string& name) const {
  // For another user, root follows no link: it could lead to a key that this user may not read.
  const int flags = kReadFlags | (user_ != geteuid() ? O_NOFOLLOW : 0);
  const Descriptor file(openat(folder_.get(), name.c_str(), flags));
  struct stat facts{};
  if (file.get() < 0 || fstat(file.get(), &facts) != 0) return Failure(errno, "open", path_ / name);
  RETURN_IF_ERROR(CheckOwnership(facts, path_ / name, user_));
  return ReadSecrets(file.get(), path_ / name, kLargestFile);
}

absl::Status Folder::WriteDraft(ByteView contents) {
  // An old draft may be a second link to a key, so it is never opened.
  unlinkat(folder_.get(), kDraft, 0);
  const Descriptor draft(
      openat(folder_.get(), kDraft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  const int fd = draft.get();
  if (fd < 0) return Failure(errno, "write in", path_);
  while (!contents.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(write(fd, contents.data(), contents.size()));
    if (count < 0) return Failure(errno, "write in", path_);
    contents = contents.subspan(count);
  }
  if (user_ != geteuid() && fchown(fd, user_, group_) != 0) {
    return Failure(errno, "keep the owner of the files in", path_);
  }
  // The umask may have taken the owner's bits too.
  if (fchmod(fd, 0600) != 0 || fsync(fd) != 0) return Failure(errno, "write in", path_);
  return absl::OkStatus();
}

absl::Status Folder::Create(const std::string& name, ByteView contents) {
  absl::Status status = WriteDraft(contents);
  // Unlike a rename, a link never replaces its target.
  if (status.ok() && linkat(folder_.get(), kDraft, folder_.get(), name.c_str(), 0) != 0) {
    status = Failure(errno, "create", path_ / name);
  }
  unlinkat(folder_.get(), kDraft, 0);
  if (!status.ok()) return status;
  status = Sync();
  if (!status.ok()) Remove(name).IgnoreError();
  return status;
}

absl::Status Folder::Replace(const std::string& name, ByteView contents) {
  absl::Status status = WriteDraft(contents);
  if (status.ok() && renameat(folder_.get(), kDraft, folder_.get(), name.c_str()) != 0) {
    status = Failure(errno, "replace", path_ / name);
  }
  unlinkat(folder_.get(), kDraft, 0);
  return status.ok() ? Sync() : status;
}

absl::Status Folder::Remove(const std::string& name) {
  if (unlinkat(folder_.get(), name.c_str(), 0) == 0 || errno == ENOENT) return absl::OkStatus();
  return Failure(errno, "remove", path_ / name);
}

absl::Status Folder::Sync() {
  return fsync(folder_.get()) == 0 ? absl::OkStatus() : Failure(errno, "sync", path_);
}

std::string Folder::Describe(std::string_view name) const { return QuotePath(path_ / name); }

}  // namespace pathseal::keystore
