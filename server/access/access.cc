#include "server/access/access.h"

#include <utility>

#include "absl/log/log.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/escape.h"
#include "base/files.h"
#include "base/status.h"
#include "base/unicode.h"
#include "base/wiping.h"

namespace pathseal::server {
namespace {

constexpr size_t kLargestPolicy = 4 << 20;

// Whether the file cannot be read, or is text that is blank or lacks `mark`.
bool HoldsNothing(const std::filesystem::path& path, std::string_view mark = "") {
  absl::StatusOr<SecretBytes> saved = ReadSecretFile(path, kLargestPolicy);
  if (!saved.ok()) return true;
  saved = SecretToUtf8(*saved);
  if (!saved.ok() || !IsUtf8(AsString(*saved))) return false;
  const std::string_view text = absl::StripAsciiWhitespace(AsString(*saved));
  return text.empty() || !absl::StrContains(text, mark);
}

absl::Status Withdrawn(const std::filesystem::path& path) {
  return absl::NotFoundError(
      absl::StrCat(Quote(path.native()), " is gone or empty, so no client on TCP may use a key"));
}

}  // namespace

// Calls `load` if one of the files needs reading. NOT_FOUND from that means a withdrawal.
absl::Status Access::Files::Refresh(bool force, absl::FunctionRef<absl::Status()> load) {
  bool changed = false;
  for (FileWatch& watch : watches) changed |= watch.ShouldRead(force);
  if (!changed) return absl::OkStatus();
  absl::Status status = load();
  good = status.ok();
  if (!good) watches.front().RetryLater();
  if (good || absl::IsNotFound(status)) in_force = good;
  // A file that is missing is read at every look, and its error is told once.
  if (std::exchange(last, status) == status && !force) return absl::OkStatus();
  if (good || !in_force) return status;
  return {status.code(), absl::StrCat(status.message(), "; the last good one stays")};
}

Access::Access(AccessOptions options) : options_(std::move(options)) {
  for (const auto& [files, path] : {std::pair{&pair_, options_.tls.certificate},
                                    {&pair_, options_.tls.key},
                                    {&authorities_, options_.tls.authorities},
                                    {&policy_, options_.policy}}) {
    if (!path.empty()) files->watches.emplace_back(path);
  }
}

// Each part on its own: a broken file must not keep another's withdrawal from taking effect.
std::vector<absl::Status> Access::Refresh(bool force) {
  std::vector<absl::Status> errors = {
      policy_.Refresh(force, [this] { return LoadPolicy(); }),
      pair_.Refresh(force, [this] { return LoadPair(); }),
      authorities_.Refresh(force, [this] { return LoadAuthorities(); })};
  if (force && !options_.audit_log.empty()) errors.push_back(audit_.Open(options_.audit_log));
  std::erase(errors, absl::OkStatus());
  return errors;
}

void Access::RecordDenial(const AuditEvent& event, std::string_view cause) {
  const Caller& caller = event.caller;
  const bool is_stranger = caller.door == Door::kTcp && caller.identities.empty();
  (is_stranger ? strangers_ : known_callers_)
      .Write(absl::StrCat("Denied ", event.method, " to"),
             caller.door == Door::kTcp ? caller.address : "the client socket", cause);
  audit_.Record(event).IgnoreError();
}

std::shared_ptr<const keystore::TlsFiles> Access::tls() const {
  const std::lock_guard lock(mutex_);
  return tls_;
}

absl::Status Access::LoadPair() {
  ASSIGN_OR_RETURN(auto files,
                   keystore::TlsFiles::Load({options_.tls.certificate, options_.tls.key}));
  const std::lock_guard lock(mutex_);
  if (tls_ != nullptr) files.authorities = tls_->authorities;
  tls_ = std::make_shared<keystore::TlsFiles>(std::move(files));
  LOG(INFO) << "Loaded the TLS certificate";
  return absl::OkStatus();
}

absl::Status Access::LoadAuthorities() {
  if (HoldsNothing(options_.tls.authorities, "-----BEGIN") &&
      authorities_.watches.front().StaysMissing()) {
    gate_.SetAuthorities("");
    return Withdrawn(options_.tls.authorities);
  }
  ASSIGN_OR_RETURN(auto loaded,
                   keystore::TlsFiles::Load({.authorities = options_.tls.authorities}));
  gate_.SetAuthorities(loaded.authorities);
  const std::lock_guard lock(mutex_);
  auto files = tls_ != nullptr ? *tls_ : keystore::TlsFiles();
  files.authorities = std::move(loaded.authorities);
  tls_ = std::make_shared<keystore::TlsFiles>(std::move(files));
  LOG(INFO) << "Loaded the clients' authorities";
  return absl::OkStatus();
}

absl::Status Access::LoadPolicy() {
  if (HoldsNothing(options_.policy) && policy_.watches.front().StaysMissing()) {
    gate_.SetPolicy({});
    return Withdrawn(options_.policy);
  }
  ASSIGN_OR_RETURN(const auto saved, ReadSecretFile(options_.policy, kLargestPolicy));
  absl::StatusOr<Policy> policy = Policy::Parse(std::string(AsString(saved)));
  if (!policy.ok()) {
    return BadInput(Quote(options_.policy.native()), ": ", policy.status().message());
  }
  gate_.SetPolicy(*std::move(policy));
  LOG(INFO) << "Loaded the policy";
  return absl::OkStatus();
}

}  // namespace pathseal::server
