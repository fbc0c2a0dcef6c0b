#include "base/files.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "absl/strings/str_cat.h"
#include "base/descriptor.h"
#include "base/escape.h"

namespace pathseal {
namespace {

namespace fs = std::filesystem;

constexpr size_t kPieceSize = 64 << 10;

// Without O_NONBLOCK, opening a FIFO that nobody writes to would hang.
constexpr int kReadFlags = O_RDONLY | O_NONBLOCK | O_CLOEXEC;

}  // namespace

std::string QuotePath(const fs::path& path) { return Quote(path.native(), path.native().size()); }
std::string PrintablePath(const fs::path& path) { return Printable(path.native()); }

absl::Status FileError(int error, std::string_view action, const fs::path& path) {
  absl::StatusCode code = absl::StatusCode::kFailedPrecondition;
  if (error == EEXIST) code = absl::StatusCode::kAlreadyExists;
  if (error == ENOSPC || error == EDQUOT) code = absl::StatusCode::kResourceExhausted;
  if (error == EIO) code = absl::StatusCode::kInternal;
  return {code, absl::StrCat("cannot ", action, " ", QuotePath(path), ": ",
                             std::generic_category().message(error))};
}

absl::StatusOr<SecretBytes> ReadSecretFile(int fd, const fs::path& path, size_t limit) {
  fcntl(fd, F_SETFL, 0);
  constexpr size_t kFirstSize = 4096;
  SecretBytes contents;
  for (size_t size = 0; size <= limit;) {
    if (size == contents.size()) contents.resize(std::min(limit + 1, 2 * size + kFirstSize));
    const ssize_t count = TEMP_FAILURE_RETRY(read(fd, &contents[size], contents.size() - size));
    if (count < 0) return FileError(errno, "read", path);
    if (count == 0) {
      contents.resize(size);
      return contents;
    }
    size += count;
  }
  return FileError(EFBIG, "read", path);
}

absl::StatusOr<SecretBytes> ReadSecretFile(const fs::path& path, size_t limit) {
  const Descriptor file(open(path.c_str(), kReadFlags));
  if (file.get() < 0) return FileError(errno, "open", path);
  return ReadSecretFile(file.get(), path, limit);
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

absl::StatusOr<std::vector<std::string>> ListFolder(const fs::path& path, Subfolders subfolders) {
  std::vector<std::string> names;
  std::error_code error;
  for (fs::directory_iterator entry(path, error), end; !error && entry != end;
       entry.increment(error)) {
    // The entry knows its type, so only a link costs a system call.
    if (std::error_code ignored; subfolders == Subfolders::kLeftOut && entry->is_directory(ignored))
      continue;
    names.push_back(entry->path().filename());
  }
  if (error) return FileError(error.value(), "list", path);
  std::ranges::sort(names);
  return names;
}

absl::Status ReadPieces(const fs::path& path, absl::FunctionRef<bool(std::string_view)> take) {
  const Descriptor file(open(path.c_str(), kReadFlags));
  struct stat info;
  if (file.get() < 0 || fstat(file.get(), &info) != 0) {
    return absl::ErrnoToStatus(errno, "cannot open it");
  }
  if (S_ISDIR(info.st_mode))
    return absl::InvalidArgumentError("it is a folder, or a link in a loop");
  if (!S_ISREG(info.st_mode)) return absl::InvalidArgumentError("it is not a regular file");
  std::string piece(kPieceSize, '\0');
  while (true) {
    const ssize_t size = read(file.get(), piece.data(), piece.size());
    if (size < 0 && errno == EINTR) continue;
    if (size < 0) return absl::ErrnoToStatus(errno, "cannot read it");
    if (size == 0 || !take({piece.data(), static_cast<size_t>(size)})) return absl::OkStatus();
  }
}

}  // namespace pathseal
