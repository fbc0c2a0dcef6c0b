// What the RPKI has of the server's own router keys, and since when (RFC 8634, section 3.1).
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <utility>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "keystore/key_store.h"
#include "rpki/router_keys.h"

namespace pathseal::server {

// Numbered as in the API. Without live router keys, nothing is known.
enum class InRpki { kUnknown = 0, kPresent = 1, kAbsent = 2 };

// Thread-safe.
class Rollover {
 public:
  // The times are kept in `file`, so that a restart does not begin the wait anew. A line has an AS,
  // an SKI in hex and a Unix time.
  Rollover(const keystore::KeyStore& store, const rpki::RouterKeys& router_keys,
           std::filesystem::path file, absl::Duration staging_period);

  // Call it after each change of the router keys, or of a BGPSEC key's versions. A version that
  // is seen missing begins its wait anew; an outage of the router keys changes nothing.
  void Review();

  InRpki Find(const keystore::StoredKey& key, const keystore::Version& version) const;

  // When it has been there for the staging period. Known just for keys with several versions.
  std::optional<absl::Time> ReadyAt(const keystore::StoredKey& key,
                                    const keystore::Version& version) const;

  // FAILED_PRECONDITION until other routers can be expected to trust the version.
  absl::Status CheckReady(const keystore::StoredKey& key, const keystore::Version& version);

 private:
  using Times = std::map<std::pair<uint32_t, crypto::Ski>, int64_t>;

  void Load();
  void Save() const;

  const keystore::KeyStore& store_;
  const rpki::RouterKeys& router_keys_;
  const std::filesystem::path file_;
  const absl::Duration staging_period_;
  std::mutex review_mutex_;  // Held for a whole review, and taken before `mutex_`.
  mutable std::mutex mutex_;
  Times first_seen_;
};

}  // namespace pathseal::server
