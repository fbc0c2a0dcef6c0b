#include "server/check.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <iostream>
#include <string>

#include "absl/log/log.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/escape.h"
#include "base/files.h"
#include "base/status.h"
#include "server/convert.h"

namespace pathseal::server {
namespace {

// What is right with a part.
using Finding = absl::StatusOr<std::string>;

Finding Unless(const std::vector<absl::Status>& errors, std::string finding) {
  if (errors.empty()) return finding;
  return BadInput(absl::StrJoin(errors, "; ", [](std::string* out, const absl::Status& error) {
    out->append(error.message());
  }));
}

Finding CheckAccess(AccessOptions options) {
  options.audit_log.clear();
  const bool has_tls = !options.tls.key.empty(), has_policy = !options.policy.empty();
  return Unless(Access(options).Refresh(/*force=*/true),
                absl::StrCat(has_tls ? "TLS" : "no TLS", ", ", has_policy ? "a" : "no", " policy"));
}

// It is not opened, since that would make it, perhaps for another user.
Finding CheckAuditLog(const std::filesystem::path& path) {
  if (path.empty() || path == "-") return path.empty() ? "off" : "standard output";
  std::error_code ignored;
  if (is_directory(path, ignored)) return FileError(EISDIR, "write", path);
  const auto place = exists(path, ignored) ? path : absolute(path, ignored).parent_path();
  if (access(place.c_str(), W_OK) != 0) return FileError(errno, "write", path);
  return "can be written";
}

Finding CheckKeys(const engine::EngineOptions& options) {
  using keystore::KeyStore;
  std::error_code error;
  if (!options.keys_are_mounted && !exists(options.keys_dir, error) && !error) {
    RETURN_IF_ERROR(KeyStore::CheckStoreKey(options.encryption.key_file));
    return "none yet";
  }
  const auto store =
      options.keys_are_mounted
          ? KeyStore::Mount(options.keys_dir, options.backend, options.encryption.key_file)
          : KeyStore::Open(options.keys_dir, options.backend, options.encryption);
  if (!store.ok()) return WithAdvice(store.status());
  return Unless((*store)->DamagedFiles(), absl::StrCat((*store)->size()));
}

Finding CheckRouterKeys(rpki::RouterKeysOptions options) {
  const size_t caches = std::exchange(options.caches, {}).size();
  ASSIGN_OR_RETURN(const auto keys, rpki::RouterKeys::Open(std::move(options)));
  absl::Status status = keys->ForValidation().status();
  if (caches == 0 && absl::IsUnavailable(status)) return status;
  return absl::StrCat(keys->Current()->size(), " in files",
                      caches > 0 ? "; caches are not asked" : "");
}

}  // namespace

absl::Status Check(const Settings& settings) {
  struct stat folder{};
  LOG_IF(WARNING, stat(settings.state_dir.c_str(), &folder) == 0 && folder.st_uid != geteuid())
      << "Run the check as the state folder's owner, who may not be able to read what root can";
  bool is_right = true;
  const auto report = [&](std::string_view part, const Finding& finding) {
    is_right &= finding.ok();
    std::cout << (finding.ok() ? "ok      " : "FAILED  ") << part << ": "
              << Printable(finding.ok() ? *finding : finding.status().message()) << "\n";
  };
  report("flags", absl::StrCat("back end ", BackendName(settings.engine.backend)));
  report("access", CheckAccess(settings.access));
  report("audit log", CheckAuditLog(settings.access.audit_log));
  report("stored keys", CheckKeys(settings.engine));
  report("router keys", CheckRouterKeys(settings.router_keys));
  return is_right ? absl::OkStatus() : absl::FailedPreconditionError("the check has failed");
}

}  // namespace pathseal::server
