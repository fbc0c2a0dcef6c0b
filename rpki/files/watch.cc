#include "rpki/files/watch.h"

#include <sys/stat.h>

#include <algorithm>

#include "absl/hash/hash.h"
#include "rpki/files/load.h"

namespace pathseal::rpki {

FileWatch::FileWatch(std::filesystem::path path) : FileWatch(std::move(path), ListFiles) {}

bool FileWatch::ShouldRead(bool force) {
  constexpr int kMaxLooks = 10;  // A file that never rests is read all the same.
  const size_t before = std::exchange(seen_, Look());
  const bool changed = seen_ != read_;
  if (changed && !force && seen_ != before && ++looks_since_change_ < kMaxLooks) return false;
  looks_since_change_ = 0;
  read_ = seen_;
  if (!changed && !force && absl::Now() < retry_at_) return false;
  retry_at_ = absl::InfiniteFuture();
  return true;
}

size_t FileWatch::Look() {
  modified_.reset();
  const absl::StatusOr<std::vector<std::filesystem::path>> files = list_(path_);
  if (!files.ok()) return absl::HashOf(files.status().message());
  size_t hash = 0;
  for (const std::filesystem::path& file : *files) {
    struct stat info{};
    if (stat(file.c_str(), &info) == 0) {
      modified_ = std::max(modified_, std::optional(absl::TimeFromTimespec(info.st_mtim)));
    }
    hash = absl::HashOf(hash, file.native(), info.st_ino, info.st_size, info.st_mtim.tv_sec,
                        info.st_mtim.tv_nsec, info.st_ctim.tv_sec, info.st_ctim.tv_nsec);
  }
  return hash;
}

}  // namespace pathseal::rpki
