#include "server/access/access.h"

#include <utility>

#include "absl/log/log.h"
#include "absl/strings/str_cat.h"
#include "crypto/encoding/text.h"
#include "keystore/folder.h"

namespace pathseal::server {
namespace {

constexpr size_t kLargestPolicy = 4 << 20;

// Calls `load` if one of the files needs reading.
template <class Load>
absl::Status RefreshFiles(std::vector<rpki::FileWatch>& watches, bool force,
                          std::atomic<bool>& good, Load load) {
  bool changed = false;
  for (rpki::FileWatch& watch : watches) changed |= watch.ShouldRead(force);
  if (!changed) return absl::OkStatus();
  absl::Status status = load();
  good = status.ok();
  if (!status.ok()) watches.front().RetryLater();
  return status;
}

}  // namespace

Access::Access(AccessOptions options) : options_(std::move(options)) {
  for (const auto& path : {options_.tls.certificate, options_.tls.key, options_.tls.authorities}) {
    if (!path.empty()) tls_watches_.emplace_back(path);
  }
  if (!options_.policy.empty()) policy_watches_.emplace_back(options_.policy);
}

absl::Status Access::Refresh(bool force) {
  absl::Status status =
      RefreshFiles(policy_watches_, force, policy_good_, [this] { return LoadPolicy(); });
  status.Update(RefreshFiles(tls_watches_, force, tls_good_, [this] { return LoadTls(); }));
  if (force && !options_.audit_log.empty()) status.Update(audit_.Open(options_.audit_log));
  return status;
}

std::shared_ptr<const keystore::TlsFiles> Access::tls() const {
  const std::lock_guard lock(mutex_);
  return tls_;
}

absl::Status Access::LoadTls() {
  absl::StatusOr<keystore::TlsFiles> files = keystore::TlsFiles::Load(options_.tls);
  if (!files.ok()) return files.status();
  const std::lock_guard lock(mutex_);
  tls_ = std::make_shared<keystore::TlsFiles>(*std::move(files));
  LOG(INFO) << "Loaded the TLS certificates";
  return absl::OkStatus();
}

absl::Status Access::LoadPolicy() {
  const absl::StatusOr<crypto::SecretBytes> saved =
      keystore::ReadSecretFile(options_.policy, kLargestPolicy);
  if (!saved.ok()) return saved.status();
  absl::StatusOr<Policy> policy = Policy::Parse(std::string(AsString(*saved)));
  if (!policy.ok()) {
    return absl::InvalidArgumentError(
        absl::StrCat(crypto::Quote(options_.policy.native()), ": ", policy.status().message()));
  }
  gate_.SetPolicy(*std::move(policy));
  ++policy_version_;
  LOG(INFO) << "Loaded the policy";
  return absl::OkStatus();
}

}  // namespace pathseal::server
