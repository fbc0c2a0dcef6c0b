// What the sources of router keys report about themselves.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "absl/base/log_severity.h"
#include "absl/time/time.h"

namespace pathseal::rpki {

enum class SourceKind { kFile, kSlurm, kRtr };

// How long files are trusted. RTR has an Expire Interval of its own.
struct ExpiryRules {
  bool ignored = false;  // Every date in a file, and how long it has been unreadable.
  // From the time that a feed states, and from when a file was last readable.
  absl::Duration lifetime = absl::Hours(24);
};

enum class SourceState {
  kUp,     // The last attempt to read it succeeded.
  kStale,  // The last attempt failed, and earlier data still serves.
  kDown,   // It has no data: a cache has not answered yet, or the data has expired.
};

// "file", "slurm" or "rtr"; "up", "stale" or "down".
constexpr std::string_view SourceKindName(SourceKind kind) {
  return kind == SourceKind::kFile ? "file" : kind == SourceKind::kSlurm ? "slurm" : "rtr";
}
constexpr std::string_view SourceStateName(SourceState state) {
  return state == SourceState::kUp ? "up" : state == SourceState::kStale ? "stale" : "down";
}

struct SourceStatus {
  SourceKind kind;
  std::string name;  // The path or HOST:PORT, as given. Unique within its kind.
  SourceState state = SourceState::kDown;
  size_t keys = 0;        // Usable now, before SLURM's filters.
  size_t skipped = 0;     // Entries of its current data that are unusable or have expired.
  uint64_t failures = 0;  // Attempts that have failed since the start.
  // How fresh its data is: when the feed was made or the file written, or the cache last confirmed
  // it.
  std::optional<absl::Time> updated;
  std::string error;  // Why the last attempt failed; empty when up.
};

// Takes one line, in which text from files and caches has been escaped. Must be thread-safe.
using Logger = std::function<void(absl::LogSeverity, std::string_view)>;

}  // namespace pathseal::rpki
