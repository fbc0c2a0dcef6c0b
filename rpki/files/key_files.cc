#include "rpki/files/key_files.h"

#include <sys/stat.h>

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/files.h"
#include "base/status.h"
#include "base/watch.h"
#include "rpki/files/folders.h"
#include "rpki/files/load.h"
#include "rpki/files/vault.h"

namespace pathseal::rpki {
namespace {

void MarkUnreadable(KeyFiles::File& file, const absl::Status& error) {
  file.error = error;
  file.unreadable_since = std::min(file.unreadable_since, absl::Now());
}

bool LiesBelow(const std::filesystem::path& path, const std::filesystem::path& folder) {
  return path.native().starts_with((folder / "").native());
}

}  // namespace

void KeyFiles::Read(bool force) {
  std::map<std::filesystem::path, File> before = std::exchange(files_, {});
  for (const std::filesystem::path& path : ListFiles(path_)) {
    File& file = files_[path];
    if (auto known = before.extract(path)) file = std::move(known.mapped());
    const size_t stamp = StampOf(PartsOf(path));  // First, so that no change meanwhile is missed.
    if (std::exchange(file.stamp, stamp) != stamp || force || !file.error.ok()) {
      Load(path, file);
    }
    // A folder that is gone or cannot be listed says nothing of its files: they are unreadable.
    auto below = before.upper_bound(path);
    while (!file.error.ok() && below != before.end() && LiesBelow(below->first, path)) {
      MarkUnreadable(files_.insert(before.extract(below++)).position->second, file.error);
    }
  }
  size_t freed = 0;
  for (const auto& [path, gone] : before) freed += gone.list.keys.size();
  held_.Shrink(held_.size() - freed);
  before.clear();
  // A file that was renamed had to fit beside itself.
  for (auto& [path, file] : files_) {
    if (freed > 0 && absl::IsResourceExhausted(file.error)) Load(path, file);
  }
}

void KeyFiles::Load(const std::filesystem::path& path, File& file) {
  const size_t others = held_.size() - file.list.keys.size();
  absl::StatusOr<KeyList> list = LoadKeys(path, held_.reach() - others);
  // A cache may have taken the room meanwhile.
  if (list.ok() && !held_.Resize(others + list->keys.size()))
    list = At(PrintablePath(path), TooManyKeys());
  // A folder may hold files of other kinds. But one that held keys is being rewritten.
  if (absl::IsUnimplemented(list.status()) && path != path_ && !file.has_loaded) {
    file = {.stamp = file.stamp};
    return file.list.Warn(absl::StrCat("ignored ", list.status().message()));
  }
  if (!list.ok()) return MarkUnreadable(file, list.status());
  file = {.list = *std::move(list), .has_loaded = true, .stamp = file.stamp};
  // A wrong clock must not keep a feed alive once its validator has stopped.
  if (struct stat facts{}; file.list.generated > absl::Now() && stat(path.c_str(), &facts) == 0) {
    file.list.generated = std::min(absl::Now(), absl::TimeFromTimespec(facts.st_mtim));
  }
  if (path == path_) return;
  for (std::string& warning : file.list.warnings) {
    warning.insert(0, PrintablePath(path.lexically_relative(path_)) + ": ");
  }
}

}  // namespace pathseal::rpki
