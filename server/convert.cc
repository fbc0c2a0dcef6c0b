#include "server/convert.h"

#include <iostream>
#include <vector>

#include "absl/log/log.h"
#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "server/access/audit_log.h"

namespace pathseal::server {

absl::Status WithAdvice(const absl::Status& status) {
  if (!absl::IsUnauthenticated(status)) return status;
  return absl::UnauthenticatedError(
      absl::StrCat(status.message(),
                   "; check --store-key. If you are changing the store's encryption, use "
                   "--convert-keys; if not, find out where the file came from"));
}

absl::Status ConvertKeys(const engine::EngineOptions& options, const std::string& audit_log) {
  if (AuditLog audit; !audit_log.empty()) {
    RETURN_IF_ERROR(audit.Open(audit_log));
    const char* method = options.encryption.key_file.empty() ? "--decrypt-keys" : "--convert-keys";
    RETURN_IF_ERROR(audit.Record({{Door::kOwnerSocket}, method, {}, 0, absl::StatusCode::kOk}));
  }
  const auto store =
      keystore::KeyStore::Open(options.keys_dir, options.backend, options.encryption);
  if (!store.ok()) return WithAdvice(store.status());
  for (const std::string& name : (*store)->converted()) std::cout << name << "\n";
  std::cout << "Converted " << (*store)->converted().size() << " of " << (*store)->size()
            << " keys\n";
  const std::vector<absl::Status> damage = (*store)->DamagedFiles();
  for (const absl::Status& each : damage) LOG(ERROR) << each.message();
  return damage.empty() ? absl::OkStatus()
                        : absl::DataLossError("damaged files were left as they are");
}

}  // namespace pathseal::server
