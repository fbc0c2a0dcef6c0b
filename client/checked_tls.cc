#include "client/checked_tls.h"

#include <utility>

#include "base/status.h"
#include "keystore/tls/tls_files.h"

namespace pathseal::client {

absl::StatusOr<std::optional<TlsOptions>> ReadCheckedTls(std::string_view address,
                                                         TlsSettings given) {
  ASSIGN_OR_RETURN(const auto tls, FindTls(address, std::move(given)));
  if (!tls) return std::nullopt;
  ASSIGN_OR_RETURN(const auto files,
                   keystore::TlsFiles::Load({tls->certificate, tls->key, tls->server_ca}));
  return TlsOptions{files.authorities, files.certificate,
                    files.key.empty() ? "" : reinterpret_cast<const char*>(files.key.data()),
                    tls->server_name};
}

}  // namespace pathseal::client
