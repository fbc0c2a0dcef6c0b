// TLS for the command line and the gateway.
#pragma once

#include <optional>
#include <string_view>

#include "absl/status/statusor.h"
#include "client/client.h"
#include "client/environment.h"

namespace pathseal::client {

// Reads the files that FindTls names. Unlike the library, it checks them, and takes them as DER and
// in UTF-16 too.
absl::StatusOr<std::optional<TlsOptions>> ReadCheckedTls(std::string_view address,
                                                         TlsSettings given);

}  // namespace pathseal::client
