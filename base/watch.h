// Notices when a file or folder has changed.
#pragma once

#include <chrono>
#include <cstddef>
#include <filesystem>
#include <optional>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"

namespace pathseal {

// A hash of what stat says of the files, which changes with their contents.
size_t StampOf(const std::vector<std::filesystem::path>& files,
               std::optional<absl::Time>* newest = nullptr);

// It compares what stat reports, which also works for links that are swapped and for network
// file systems, where inotify does not. A look asks after kFilesPerLook files on average: those of
// a larger folder are seen less often, unless an entry of the folder itself comes or goes.
class FileWatch {
 public:
  static constexpr size_t kFilesPerLook = 2000;

  using Lister = absl::StatusOr<std::vector<std::filesystem::path>>(const std::filesystem::path&);

  // `list` must give just the files that the reader takes from `path`. By default that is itself.
  explicit FileWatch(std::filesystem::path path, Lister* list = nullptr)
      : path_(std::move(path)), list_(list) {}

  // Whether to read now. A change counts once two looks in a row agree, so that a writer at work
  // is seldom interrupted. The caller must read after each true.
  bool ShouldRead(bool force);

  // After a failed read, whose cause may pass without a change that stat would show.
  void RetryLater() { retry_at_ = absl::Now() + absl::Seconds(30); }

  // Whether a change awaits its second look, which should follow soon.
  bool settling() const { return looks_since_change_ > 0; }

  // After a read that found nothing there. Has the next look read again, and returns whether it has
  // been so for longer than replacing a file takes.
  bool StaysMissing();

  // Of the newest file, at the last look.
  std::optional<absl::Time> modified() const { return modified_; }

  const std::filesystem::path& path() const { return path_; }

 private:
  size_t Look(bool thorough);

  std::filesystem::path path_;
  Lister* list_;
  size_t seen_ = 0;
  size_t read_ = 0;
  size_t top_ = 0;  // The stamp of `path_` itself.
  size_t looks_to_skip_ = 0;
  int looks_since_change_ = 0;
  absl::Time retry_at_ = absl::InfiniteFuture();
  std::optional<absl::Time> modified_;
  std::optional<std::chrono::steady_clock::time_point> missing_since_;
  bool was_missing_ = false;  // At the last read.
};

}  // namespace pathseal
