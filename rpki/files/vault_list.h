// The lists of a key vault of NIST's BGP-SRx: lines "AS-SKI: hex". Each key lies beside its list.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "base/bytes.h"

namespace pathseal::rpki {

// Stops at the first error of `visit`. Unimplemented if `text` is no such list.
absl::Status ForEachVaultLine(std::string_view text,
                              absl::FunctionRef<absl::Status(uint32_t asn, ByteView ski)> visit,
                              absl::FunctionRef<void(std::string_view line)> skip);

// XX/XXXX/rest, and the extension: ".cert" for a certificate, ".der" for a private key.
std::filesystem::path PathInVault(const std::filesystem::path& list, ByteView ski,
                                  std::string_view extension);

}  // namespace pathseal::rpki
