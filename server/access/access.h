// The access check, its audit log and the files behind them, kept up to date.
#pragma once

#include <atomic>
#include <filesystem>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "base/watch.h"
#include "keystore/tls/tls_files.h"
#include "server/access/audit_log.h"
#include "server/access/gate.h"
#include "server/access/refusals.h"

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
  // What is broken keeps its last good state, but a policy or authorities that are gone are
  // withdrawn. Call it with `force` first, and then every second.
  std::vector<absl::Status> Refresh(bool force);  // Returns the errors.

  bool has_files() const { return !pair_.watches.empty(); }
  bool up_to_date() const { return pair_.good && authorities_.good && policy_.good; }

  const Gate& gate() const { return gate_; }
  AuditLog& audit() { return audit_; }
  const AuditLog& audit() const { return audit_; }
  // In the log, and in the audit log.
  void RecordDenial(const AuditEvent& event, std::string_view cause);

  std::shared_ptr<const keystore::TlsFiles> tls() const;  // Null without TLS.

 private:
  // Files that load together.
  struct Files {
    absl::Status Refresh(bool force, absl::FunctionRef<absl::Status()> load);

    std::vector<FileWatch> watches;
    std::atomic<bool> good = true;
    bool in_force = false;  // Whether some version of them is.
    absl::Status last;
  };

  absl::Status LoadPair();
  absl::Status LoadAuthorities();
  absl::Status LoadPolicy();

  const AccessOptions options_;
  Files pair_, authorities_, policy_;
  Gate gate_;
  AuditLog audit_;
  RefusalLog strangers_, known_callers_;
  mutable std::mutex mutex_;
  std::shared_ptr<const keystore::TlsFiles> tls_;
};

}  // namespace pathseal::server
