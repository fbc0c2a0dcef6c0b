// What is known of each source between two looks at it. None of this is thread-safe.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "absl/time/time.h"
#include "base/address.h"
#include "base/quota.h"
#include "base/watch.h"
#include "rpki/expiries.h"
#include "rpki/files/key_files.h"
#include "rpki/files/slurm.h"
#include "rpki/key_list.h"
#include "rpki/rtr/client.h"
#include "rpki/source.h"

namespace pathseal::rpki {

// Keeps a source's status, and tells the log each thing once.
class Reporter {
 public:
  Reporter(SourceKind kind, std::string name, const Logger& log);

  void Loaded(size_t count, const KeyList& notes = {});
  // Takes `count` keys, with the warnings of `list` and what it has skipped. Leaves the state as it
  // is.
  void Describe(size_t count, const KeyList& list, bool even_if_unchanged);
  // Logs nothing before the first success of a SLURM file: that error ends the start.
  void Failed(const absl::Status& error);
  void Say(absl::LogSeverity severity, std::string_view message) const;

  SourceStatus& status() { return status_; }
  const SourceStatus& status() const { return status_; }

 private:
  const Logger& log_;
  SourceStatus status_;
  absl::flat_hash_set<std::string> warned_;  // The warnings of the last list.
};

// In each tracker, Update returns whether the source's keys may have changed. Each key that a
// tracker holds takes one of `room`.

class FileTracker {
 public:
  FileTracker(const std::string& path, Quota& room, const ExpiryRules& expiry, const Logger& log);

  bool Update(bool force);

  // Those that were in date at the last Update.
  const KeySet& keys() const { return keys_; }
  std::shared_ptr<const Expiries> expiries() const { return expiries_; }

  // Whether some feed has keys that are in date; and whether one has lost them all to time.
  bool has_live_feed() const { return has_live_feed_; }
  bool has_lapsed_feed() const { return has_lapsed_feed_; }

  bool settling() const { return watch_.settling(); }
  const SourceStatus& status() const { return reporter_.status(); }

 private:
  void ReportErrors();
  void Review();
  void CollectInDate(const std::filesystem::path& path, const KeyFiles::File& file,
                     std::vector<RouterKey>& keys, KeyList& notes);
  absl::Time LapseOf(const KeyFiles::File& file) const;
  bool IsInDate(const ListedKey& listed) const;

  const ExpiryRules& expiry_;
  const Logger& log_;
  FileWatch watch_;
  KeyFiles files_;
  KeySet keys_;
  std::shared_ptr<Expiries> expiries_ = std::make_shared<Expiries>();  // Fixed between reviews.
  Reporter reporter_;
  absl::flat_hash_set<std::string> errors_;  // Of the last read.
  std::optional<absl::Time> reviewed_;
  absl::Time next_date_ = absl::InfiniteFuture();  // When a key next starts or ends.
  bool has_live_feed_ = false, has_lapsed_feed_ = false;
};

// SLURM files take effect as a set, or not at all (RFC 8416, section 4.2).
class SlurmTracker {
 public:
  struct File {
    FileWatch watch;
    Reporter reporter;
    Quota::Claim held;
    std::shared_ptr<const Slurm> in_force = std::make_shared<Slurm>();
    std::shared_ptr<const Slurm> latest = in_force;      // The last that parsed.
    bool readable = false;                               // `latest` is what the file holds now.
    absl::Time outdated_since = absl::InfiniteFuture();  // Unreadable, or held up by an overlap.
    bool lapsed = false;  // Its assertions no longer count. Its filters do, since they only remove.
  };

  SlurmTracker(const std::vector<std::string>& paths, Quota& room, const ExpiryRules& expiry,
               const Logger& log);

  bool Update(bool force);

  bool settling() const;
  std::span<const File> files() const { return files_; }

 private:
  bool Read(bool force);
  absl::Status CheckOverlap() const;

  const ExpiryRules& expiry_;
  std::vector<File> files_;
};

class CacheTracker {
 public:
  // `wake` runs on another thread when Update is due.
  CacheTracker(const std::string& name, HostPort address, rtr::Bounds bounds, Quota& room,
               const Logger& log, std::function<void()> wake);

  bool Update();

  // Null while the cache has no live data.
  const rtr::CacheKeys* live() const { return live_.get(); }
  rtr::Clock::time_point expires() const { return expires_; }
  const SourceStatus& status() const { return reporter_.status(); }

 private:
  Reporter reporter_;
  std::shared_ptr<const rtr::CacheKeys> live_;
  rtr::Clock::time_point expires_;
  std::unique_ptr<rtr::Client> client_;
};

}  // namespace pathseal::rpki
