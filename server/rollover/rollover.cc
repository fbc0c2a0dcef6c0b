#include "server/rollover/rollover.h"

#include <algorithm>
#include <fstream>
#include <string>

#include "absl/log/log.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/digits.h"
#include "base/escape.h"
#include "base/files.h"

namespace pathseal::server {

using keystore::StoredKey;
using keystore::Version;

Rollover::Rollover(const keystore::KeyStore& store, const rpki::RouterKeys& router_keys,
                   std::filesystem::path file, absl::Duration staging_period)
    : store_(store),
      router_keys_(router_keys),
      file_(std::move(file)),
      staging_period_(staging_period) {
  Load();
}

// What is lost only makes a wait longer.
void Rollover::Load() {
  std::ifstream in(file_);
  if (!in.is_open()) return;
  Times::key_type name;
  std::string hex;
  for (int64_t time = 0; in >> name.first >> hex >> time && in.get() == '\n';) {
    const std::string ski = DecodeHex(hex).value_or("");
    if (ski.size() != name.second.size()) break;
    std::ranges::copy(ski, name.second.begin());
    first_seen_[name] = time;
  }
  LOG_IF(WARNING, !in.eof()) << QuotePath(file_)
                             << " is damaged, so staging periods may begin anew";
}

void Rollover::Save() const {
  const std::filesystem::path draft = file_.native() + ".draft";
  std::ofstream out(draft);
  for (const auto& [name, time] : first_seen_)
    out << name.first << ' ' << absl::BytesToHexString(AsString(name.second)) << ' ' << time
        << '\n';
  out.close();
  std::error_code error;
  if (out) rename(draft, file_, error);
  if (out && !error) return;
  // The old file may vouch for a version that has since been missing.
  remove(file_, error);
  LOG(WARNING) << "Cannot write " << QuotePath(file_)
               << ", so a restart begins staging periods anew";
}

void Rollover::Review() {
  const std::lock_guard review_lock(review_mutex_);
  const auto trusted = router_keys_.ForValidation();
  if (!trusted.ok()) return;
  // Rounded up, so that no wait is short.
  const int64_t now = absl::ToUnixSeconds(absl::Now()) + (staging_period_ > absl::ZeroDuration());
  Times seen;
  for (const keystore::KeyHandle& key : store_.List("", SIZE_MAX)) {
    if (key->purpose != keystore::Purpose::kBgpsec) continue;
    for (const Version& version : key->versions) {
      if (!version.verifies() || (*trusted)->Find(key->asn, version.ski()).empty()) continue;
      const auto known = first_seen_.find({key->asn, version.ski()});
      seen[{key->asn, version.ski()}] = known != first_seen_.end() ? known->second : now;
    }
  }
  if (seen == first_seen_) return;
  {
    const std::lock_guard lock(mutex_);
    first_seen_.swap(seen);
  }
  Save();
}

InRpki Rollover::Find(const StoredKey& key, const Version& version) const {
  if (key.purpose != keystore::Purpose::kBgpsec) return InRpki::kUnknown;
  const auto trusted = router_keys_.ForValidation();
  if (!trusted.ok()) return InRpki::kUnknown;
  return (*trusted)->Find(key.asn, version.ski()).empty() ? InRpki::kAbsent : InRpki::kPresent;
}

std::optional<absl::Time> Rollover::ReadyAt(const StoredKey& key, const Version& version) const {
  const std::lock_guard lock(mutex_);
  const auto known = first_seen_.find({key.asn, version.ski()});
  if (known == first_seen_.end()) return std::nullopt;
  return absl::FromUnixSeconds(known->second) + staging_period_;
}

absl::Status Rollover::CheckReady(const StoredKey& key, const Version& version) {
  if (key.purpose != keystore::Purpose::kBgpsec) return absl::OkStatus();
  const auto refuse = [&](const auto&... parts) {
    return absl::FailedPreconditionError(absl::StrCat(
        "the version ", absl::BytesToHexString(AsString(version.ski())), " of ", Quote(key.name),
        " is not ready: ", parts...,
        ". Until then others may find its routes not valid; in an emergency, force it"));
  };
  if (const absl::Status status = router_keys_.ForValidation().status(); !status.ok())
    return refuse("what the RPKI holds is not known, since ", status.message());
  Review();
  const std::optional<absl::Time> ready = ReadyAt(key, version);
  const std::string period = absl::FormatDuration(staging_period_);
  if (!ready)
    return refuse("the router keys do not hold it for AS", key.asn, ", and must have for ", period);
  const absl::Duration left = *ready - absl::Now();
  if (left <= absl::ZeroDuration()) return absl::OkStatus();
  return refuse("of the staging period of ", period, ", ",
                absl::FormatDuration(absl::Ceil(left, absl::Seconds(1))), " are left");
}

}  // namespace pathseal::server
