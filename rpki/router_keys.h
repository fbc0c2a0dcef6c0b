// The router keys that the server trusts, merged from all their sources and kept up to date.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "rpki/expiries.h"
#include "rpki/key_set.h"
#include "rpki/rtr/session.h"
#include "rpki/source.h"

namespace pathseal::rpki {

struct RouterKeysOptions {
  std::vector<std::string> files;        // Files or folders of keys.
  std::vector<std::string> slurm_files;  // RFC 8416.
  std::vector<std::string> caches;       // HOST:PORT of RTR caches.
  ExpiryRules expiry;
  rtr::Bounds rtr;
  size_t most_keys = kMostRouterKeys;  // Tests lower it.

  // Runs after Current() or the status of ForValidation() has changed, on a background thread, one
  // call at a time, and never after the destructor has returned. It may run before Open returns.
  // It may use every method, but should be brief.
  std::function<void()> on_change;

  Logger log;                                       // Abseil's log when empty.
  absl::Duration poll_interval = absl::Seconds(1);  // How often files are looked at.
};

// Thread-safe. A change swaps the whole set, and readers never wait for one to be built.
class RouterKeys {
 public:
  // Loads every file, or fails naming the one at fault. Caches connect in the background.
  static absl::StatusOr<std::unique_ptr<RouterKeys>> Open(RouterKeysOptions options);
  ~RouterKeys();

  // Never null.
  std::shared_ptr<const KeySet> Current() const;

  // The same, unless missing keys would read as bad routes: FailedPrecondition with no source at
  // all. Unavailable while there are caches and none has live data, while a feed has lapsed and no
  // other feed or cache has keys, and while the set is empty.
  absl::StatusOr<std::shared_ptr<const KeySet>> ForValidation() const;

  Expiry ExpiryOf(uint32_t asn, const crypto::Ski& ski) const;

  // Whether a cache has neither answered nor failed since the start.
  bool AwaitsFirstAnswer() const;

  // Has every file read again, changed or not. Returns at once. Not for a signal handler.
  void Reload();

  // One per source, always in the same order.
  std::vector<SourceStatus> Sources() const;

 private:
  class Impl;
  explicit RouterKeys(std::unique_ptr<Impl> impl);

  std::unique_ptr<Impl> impl_;
};

}  // namespace pathseal::rpki
