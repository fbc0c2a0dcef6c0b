#include "base/watch.h"

#include <sys/stat.h>

#include <algorithm>

#include "absl/hash/hash.h"

namespace pathseal {

size_t StampOf(const std::vector<std::filesystem::path>& files, std::optional<absl::Time>* newest) {
  size_t hash = 0;
  for (const std::filesystem::path& file : files) {
    struct stat info{};
    if (stat(file.c_str(), &info) == 0 && newest != nullptr) {
      *newest = std::max(*newest, std::optional(absl::TimeFromTimespec(info.st_mtim)));
    }
    hash = absl::HashOf(hash, file.native(), info.st_ino, info.st_size, info.st_mtim.tv_sec,
                        info.st_mtim.tv_nsec, info.st_ctim.tv_sec, info.st_ctim.tv_nsec);
  }
  return hash;
}

bool FileWatch::ShouldRead(bool force) {
  constexpr int kMaxLooks = 10;  // A file that never rests is read all the same.
  const size_t before = std::exchange(seen_, Look(force || settling()));
  const bool changed = seen_ != read_;
  if (changed && !force && seen_ != before && ++looks_since_change_ < kMaxLooks) return false;
  looks_since_change_ = 0;
  read_ = seen_;
  if (!changed && !force && !was_missing_ && absl::Now() < retry_at_) return false;
  retry_at_ = absl::InfiniteFuture();
  if (!std::exchange(was_missing_, false)) missing_since_.reset();
  return true;
}

bool FileWatch::StaysMissing() {
  constexpr auto kGrace = std::chrono::seconds(2);
  const auto now = std::chrono::steady_clock::now();
  was_missing_ = true;
  if (!missing_since_) missing_since_ = now;
  return now - *missing_since_ >= kGrace;
}

size_t FileWatch::Look(bool thorough) {
  const size_t top = StampOf({path_});
  if (std::exchange(top_, top) == top && !thorough && looks_to_skip_ > 0) {
    --looks_to_skip_;
    return seen_;
  }
  modified_.reset();
  const absl::StatusOr<std::vector<std::filesystem::path>> files =
      list_ != nullptr ? list_(path_) : std::vector{path_};
  looks_to_skip_ = files.ok() ? files->size() / kFilesPerLook : 0;
  return files.ok() ? StampOf(*files, &modified_) : absl::HashOf(files.status().message());
}

}  // namespace pathseal
