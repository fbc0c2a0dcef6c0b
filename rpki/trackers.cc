#include "rpki/trackers.h"

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/address.h"
#include "base/files.h"
#include "base/status.h"
#include "rpki/files/folders.h"
#include "rpki/files/load.h"

namespace pathseal::rpki {

using absl::LogSeverity;

namespace {

std::string Dated(std::string_view words, absl::Time time) {
  return absl::StrCat(words, absl::FormatTime(" %FT%TZ", time, absl::UTCTimeZone()));
}

}  // namespace

Reporter::Reporter(SourceKind kind, std::string name, const Logger& log)
    : log_(log), status_{.kind = kind, .name = std::move(name)} {}

void Reporter::Say(LogSeverity severity, std::string_view message) const {
  log_(severity, absl::StrCat(status_.kind == SourceKind::kRtr ? "RTR cache " : "",
                              PrintablePath(status_.name), ": ", message));
}

void Reporter::Loaded(size_t count, const KeyList& notes) {
  const bool recovered = std::exchange(status_.state, SourceState::kUp) != SourceState::kUp;
  status_.error.clear();
  Describe(count, notes, recovered);
}

void Reporter::Describe(size_t count, const KeyList& list, bool even_if_unchanged) {
  absl::flat_hash_set<std::string> warnings;
  for (const std::string& warning : list.warnings) {
    if (warnings.insert(warning).second && !warned_.contains(warning)) {
      Say(LogSeverity::kWarning, warning);
    }
  }
  warned_ = std::move(warnings);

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

FileTracker::FileTracker(const std::string& path, Quota& room, const ExpiryRules& expiry,
                         const Logger& log)
    : expiry_(expiry),
      log_(log),
      watch_(path, ListFilesAndParts),
      files_(path, room),
      reporter_(SourceKind::kFile, path, log) {}

bool FileTracker::Update(bool force) {
  if (watch_.ShouldRead(force)) {
    files_.Read(force);
    ReportErrors();
  } else if (absl::Now() < next_date_) {
    return false;
  }
  Review();
  return true;
}

void FileTracker::ReportErrors() {
  SourceStatus& status = reporter_.status();
  status.error.clear();
  absl::flat_hash_set<std::string> errors;
  for (const auto& [path, file] : files_.files()) {
    if (file.error.ok() || !errors.emplace(file.error.message()).second) continue;
    if (status.error.empty()) status.error = file.error.message();
    // An error in the first read ends the start.
    if (!reviewed_ || errors_.contains(file.error.message())) continue;
    const bool had_keys = file.has_loaded || path == watch_.path();
    log_(LogSeverity::kError,
         absl::StrCat(file.error.message(), had_keys
                                                ? "; the last good contents stay until they lapse"
                                                : "; nothing in it applies"));
  }
  errors_ = std::move(errors);
  if (errors_.empty()) return;
  ++status.failures;
  watch_.RetryLater();
}

absl::Time FileTracker::LapseOf(const KeyFiles::File& file) const {
  if (expiry_.ignored) return absl::InfiniteFuture();
  return std::min(file.unreadable_since, file.list.generated.value_or(absl::InfiniteFuture())) +
         expiry_.lifetime;
}

bool FileTracker::IsInDate(const ListedKey& listed) const {
  return expiry_.ignored || (listed.starts <= reviewed_ && reviewed_ < listed.expires);
}

// Notes the others, and when that will next change.
void FileTracker::CollectInDate(const std::filesystem::path& path, const KeyFiles::File& file,
                                std::vector<RouterKey>& keys, KeyList& notes) {
  if (const absl::Time lapse = LapseOf(file); reviewed_ < lapse) {
    next_date_ = std::min(next_date_, lapse);
  } else if (!file.list.keys.empty()) {
    notes.skipped += file.list.keys.size();
    const absl::Time since = lapse - expiry_.lifetime;
    notes.Warn(absl::StrCat(
        PrintablePath(path.filename()), " has lapsed: ",
        Dated(since == file.list.generated ? "it was made at" : "it has been unreadable since",
              since)));
    return;
  }
  for (const ListedKey& listed : file.list.keys) {
    if (IsInDate(listed)) {
      keys.push_back(listed.key);
      if (expiry_.ignored) continue;
      next_date_ = std::min(next_date_, listed.expires);
      expiries_->Add(listed.key.asn, listed.key.ski, listed.expires, file.list.is_feed);
      continue;
    }
    const bool is_early = reviewed_ < listed.starts;
    if (is_early) next_date_ = std::min(next_date_, listed.starts);
    notes.Skip(NameOfKey(listed.key.asn, listed.key.ski),
               is_early ? Dated("it is not valid until", listed.starts)
                        : Dated("it expired at", listed.expires));
  }
}

void FileTracker::Review() {
  reviewed_ = absl::Now();
  next_date_ = absl::InfiniteFuture();
  has_live_feed_ = has_lapsed_feed_ = false;
  expiries_ = std::make_shared<Expiries>();
  KeyList notes;
  size_t listed = 0;
  for (const auto& [path, file] : files_.files()) listed += file.list.keys.size();
  std::vector<RouterKey> keys;
  keys.reserve(listed);
  std::optional<absl::Time> generated;
  for (const auto& [path, file] : files_.files()) {
    notes.skipped += file.list.skipped;
    for (const std::string& warning : file.list.warnings) notes.Warn(warning);
    const size_t before = keys.size();
    CollectInDate(path, file, keys, notes);
    generated = std::max(generated, file.list.generated);
    if (!file.list.is_feed || file.list.keys.empty()) continue;
    (keys.size() > before ? has_live_feed_ : has_lapsed_feed_) = true;
  }
  expiries_->Sort();
  const size_t in_date = keys.size();
  keys_ = KeySet(std::move(keys));
  SourceStatus& status = reporter_.status();
  if (errors_.empty()) status.updated = generated.value_or(watch_.modified().value_or(*reviewed_));
  const SourceState state = listed > 0 && in_date == 0 ? SourceState::kDown
                            : errors_.empty()          ? SourceState::kUp
                                                       : SourceState::kStale;
  const bool recovered = std::exchange(status.state, state) != state && state == SourceState::kUp;
  reporter_.Describe(in_date, notes, recovered);
}

SlurmTracker::SlurmTracker(const std::vector<std::string>& paths, Quota& room,
                           const ExpiryRules& expiry, const Logger& log)
    : expiry_(expiry) {
  for (const std::string& path : paths) {
    files_.push_back(
        {FileWatch(path), Reporter(SourceKind::kSlurm, path, log), Quota::Claim(room)});
  }
}

bool SlurmTracker::settling() const {
  return std::ranges::any_of(files_, [](const File& file) { return file.watch.settling(); });
}

bool SlurmTracker::Update(bool force) {
  bool changed = Read(force);
  for (File& file : files_) {
    const bool is_current = file.readable && file.latest == file.in_force;
    file.outdated_since =
        is_current ? absl::InfiniteFuture() : std::min(file.outdated_since, absl::Now());
    const bool lapsed = !expiry_.ignored && absl::Now() >= file.outdated_since + expiry_.lifetime;
    if (std::exchange(file.lapsed, lapsed) == lapsed) continue;
    changed = true;
    if (!lapsed) continue;
    file.reporter.Say(
        LogSeverity::kError,
        Dated("its assertions have lapsed: it has not applied since", file.outdated_since));
    file.reporter.status().keys = 0;
  }
  return changed;
}

bool SlurmTracker::Read(bool force) {
  bool changed = false;
  for (File& file : files_) {
    if (!file.watch.ShouldRead(force)) continue;
    absl::StatusOr<Slurm> slurm = LoadSlurm(file.watch.path());
    if (slurm.ok() && !file.held.Resize(slurm->assertions.size())) {
      slurm = At(PrintablePath(file.watch.path()), TooManyKeys());
    }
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
      file.reporter.Loaded(file.in_force->assertions.size());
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
          PrintablePath(owner->second->watch.path()), " and ", PrintablePath(file.watch.path()),
          " both name AS", asn, "; SLURM files must not overlap"));
    }
  }
  return absl::OkStatus();
}

CacheTracker::CacheTracker(const std::string& name, HostPort address, rtr::Bounds bounds,
                           Quota& room, const Logger& log, std::function<void()> wake)
    : reporter_(SourceKind::kRtr, name, log),
      client_(std::make_unique<rtr::Client>(std::move(address), bounds, room, std::move(wake))) {}

bool CacheTracker::Update() {
  const rtr::CacheState state = client_->state();
  SourceStatus& status = reporter_.status();
  const std::shared_ptr<const rtr::CacheKeys> live =
      rtr::Clock::now() < state.expires ? state.keys : nullptr;
  const bool changed = live != live_;
  live_ = live;
  expires_ = state.expires;

  if (live && state.updated != status.updated) reporter_.Loaded(live->usable.size(), live->notes);
  if (!live && changed) {
    reporter_.Say(LogSeverity::kError,
                  rtr::Clock::now() >= state.expires
                      ? "its data has expired, and its keys are dropped"
                      : "its keys are dropped, since they belong to another session");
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
