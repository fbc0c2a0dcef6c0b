// The access check, its audit log and the files behind them, kept up to date.
#pragma once

#include <atomic>
#include <filesystem>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "keystore/tls/tls_files.h"
#include "rpki/files/watch.h"
#include "server/access/audit_log.h"
#include "server/access/gate.h"

namespace pathseal::server {

// Empty paths turn their part off.
struct AccessOptions {
  keystore::TlsPaths tls;
  std::filesystem::path policy;
  std::string audit_log;
};

// Thread-safe, but one thread at a time may call Refresh.
class Access {
 public:
  explicit Access(AccessOptions options);

  // Reads the files that have changed, or with `force` all, and then reopens the audit log too.
  // What is broken keeps its last good state. Call it with `force` first, and then every second.
  absl::Status Refresh(bool force);

  bool has_files() const { return !tls_watches_.empty(); }
  bool up_to_date() const { return tls_good_ && policy_good_; }
  uint64_t policy_version() const { return policy_version_; }

  const Gate& gate() const { return gate_; }
  AuditLog& audit() { return audit_; }
  const AuditLog& audit() const { return audit_; }
  std::shared_ptr<const keystore::TlsFiles> tls() const;  // Null without TLS.

 private:
  absl::Status LoadTls();
  absl::Status LoadPolicy();

  const AccessOptions options_;
  std::vector<rpki::FileWatch> tls_watches_, policy_watches_;
  std::atomic<bool> tls_good_ = true, policy_good_ = true;
  std::atomic<uint64_t> policy_version_ = 0;
  Gate gate_;
  AuditLog audit_;
  mutable std::mutex mutex_;
  std::shared_ptr<const keystore::TlsFiles> tls_;
};

}  // namespace pathseal::server
