#include "rpki/trackers.h"

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "rpki/files/load.h"

namespace pathseal::rpki {

using absl::LogSeverity;

Reporter::Reporter(SourceKind kind, std::string name, const Logger& log)
    : log_(log), status_{.kind = kind, .name = std::move(name)} {}

void Reporter::Say(LogSeverity severity, std::string_view message) const {
  log_(severity, absl::StrCat(status_.kind == SourceKind::kRtr ? "RTR cache " : "",
                              Printable(status_.name), ": ", message));
}

void Reporter::Loaded(const KeyList& list) {
  const bool recovered = std::exchange(status_.state, SourceState::kUp) != SourceState::kUp;
  status_.error.clear();
  Describe(list, recovered);
}

void Reporter::Describe(const KeyList& list, bool even_if_unchanged) {
  absl::flat_hash_set<std::string> warnings;
  for (const std::string& warning : list.warnings) {
    if (warnings.insert(warning).second && !warned_.contains(warning)) {
      Say(LogSeverity::kWarning, warning);
    }
  }
  warned_ = std::move(warnings);

  const size_t count = list.keys.size();
  if (even_if_unchanged || status_.keys != count || status_.skipped != list.skipped) {
    Say(LogSeverity::kInfo,
        absl::StrCat(status_.kind == SourceKind::kSlurm ? "asserts " : "has ",
                     count == 0 ? "no" : absl::StrCat(count), " router key", count == 1 ? "" : "s",
                     list.skipped == 0 ? "" : absl::StrCat("; ", list.skipped, " skipped")));
  }
  status_.keys = count;
  status_.skipped = list.skipped;
}

void Reporter::Failed(const absl::Status& error) {
  const bool has_data = status_.state != SourceState::kDown;
  if (has_data) status_.state = SourceState::kStale;
  ++status_.failures;
  if (std::exchange(status_.error, error.message()) == error.message()) return;
  if (status_.kind == SourceKind::kRtr) {
    Say(LogSeverity::kWarning,
        absl::StrCat(error.message(), has_data ? "; its keys serve until they expire" : ""));
  } else if (has_data) {  // The error names the file itself.
    log_(LogSeverity::kError, absl::StrCat(error.message(), "; the last good contents stay"));
  }
}

FileTracker::FileTracker(const std::string& path, const Logger& log)
    : watch_(path), reporter_(SourceKind::kFile, path, log) {}

bool FileTracker::Update(bool force) {
  if (watch_.ShouldRead(force)) {
    absl::StatusOr<KeyList> list = LoadKeys(watch_.path(), key_files_);
    if (list.ok()) {
      list_ = *std::move(list);
      DropExpired();
      reporter_.Loaded(list_);
      reporter_.status().updated = watch_.modified().value_or(absl::Now());
      return true;
    }
    watch_.RetryLater();
    reporter_.Failed(list.status());
  }
  if (absl::Now() < next_expiry_) return false;
  DropExpired();
  reporter_.Describe(list_);
  return true;
}

void FileTracker::DropExpired() {
  const absl::Time now = absl::Now();
  next_expiry_ = absl::InfiniteFuture();
  std::erase_if(list_.keys, [&](const ListedKey& listed) {
    if (listed.expires > now) {
      next_expiry_ = std::min(next_expiry_, listed.expires);
      return false;
    }
    list_.Skip(NameOfKey(listed.key.asn, listed.key.ski),
               absl::FormatTime("it expired at %FT%TZ", listed.expires, absl::UTCTimeZone()));
    return true;
  });
}

SlurmTracker::SlurmTracker(const std::vector<std::string>& paths, const Logger& log) {
  for (const std::string& path : paths) {
    files_.push_back({FileWatch(path), Reporter(SourceKind::kSlurm, path, log)});
  }
}

bool SlurmTracker::settling() const {
  return std::ranges::any_of(files_, [](const File& file) { return file.watch.settling(); });
}

bool SlurmTracker::Update(bool force) {
  bool changed = false;
  for (File& file : files_) {
    if (!file.watch.ShouldRead(force)) continue;
    absl::StatusOr<Slurm> slurm = LoadSlurm(file.watch.path());
    file.readable = slurm.ok();
    if (slurm.ok()) {
      file.latest = std::make_shared<const Slurm>(*std::move(slurm));
      changed = true;
    } else {
      file.watch.RetryLater();
      file.reporter.Failed(slurm.status());
    }
  }
  if (!changed) return false;

  const absl::Status overlap = CheckOverlap();
  for (File& file : files_) {
    if (file.latest == file.in_force) continue;
    if (overlap.ok()) file.in_force = file.latest;
    if (!file.readable) continue;  // Its own error stands.
    if (overlap.ok()) {
      file.reporter.Loaded(file.in_force->assertions);
      file.reporter.status().updated = file.watch.modified();
    } else {
      file.reporter.Failed(overlap);
    }
  }
  return overlap.ok();
}

absl::Status SlurmTracker::CheckOverlap() const {
  absl::flat_hash_map<uint32_t, const File*> owners;
  for (const File& file : files_) {
    for (const uint32_t asn : file.latest->asns) {
      const auto [owner, is_new] = owners.try_emplace(asn, &file);
      if (is_new) continue;
      return absl::InvalidArgumentError(absl::StrCat(
          Printable(owner->second->watch.path()), " and ", Printable(file.watch.path()),
          " both name AS", asn, "; SLURM files must not overlap"));
    }
  }
  return absl::OkStatus();
}

CacheTracker::CacheTracker(const std::string& name, rtr::Address address, const Logger& log,
                           std::function<void()> wake)
    : reporter_(SourceKind::kRtr, name, log),
      client_(std::make_unique<rtr::Client>(std::move(address), std::move(wake))) {}

bool CacheTracker::Update() {
  const rtr::CacheState state = client_->state();
  SourceStatus& status = reporter_.status();
  const std::shared_ptr<const KeyList> live =
      rtr::Clock::now() < state.expires ? state.keys : nullptr;
  const bool changed = live != live_;
  live_ = live;
  expires_ = state.expires;

  if (live && state.updated != status.updated) reporter_.Loaded(*live);
  if (!live && changed) {
    reporter_.Say(LogSeverity::kError, "its data has expired, and its keys are dropped");
    status.state = SourceState::kDown;
    status.keys = status.skipped = 0;
  }
  if (!state.error.empty() && state.failures != status.failures)
    reporter_.Failed(absl::UnavailableError(state.error));
  status.updated = state.updated;
  status.failures = state.failures;
  return changed;
}

}  // namespace pathseal::rpki
