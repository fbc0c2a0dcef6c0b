// The key vault of NIST's BGP-SRx: a list of lines "AS-SKI: hex", and beside it each certificate at
// XX/XXXX/rest.cert.
#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "rpki/key_list.h"

namespace pathseal::rpki {

// Whether the path is a vault's list of private keys, or a folder of its certificates.
bool IsPrivateToVault(const std::filesystem::path& path);

// The file, and the certificates behind it if it is a vault's list.
std::vector<std::filesystem::path> PartsOf(const std::filesystem::path& file);

// `text` is that of the file at `path`. Unimplemented if it is no such list.
absl::Status ParseVaultList(const std::filesystem::path& path, std::string_view text,
                            KeyList& list);

}  // namespace pathseal::rpki
