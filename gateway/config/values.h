// Single values of the file, from their text.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "gateway/config/config.h"

namespace pathseal::gateway {

// 4 or 16 bytes. Refuses one that cannot stand for a single host.
absl::StatusOr<std::string> ParseAddress(std::string_view text);

absl::StatusOr<Endpoint> ParseEndpoint(std::string_view text);

// "192.0.2.0/24" or "2001:db8::/32-48".
absl::StatusOr<PrefixRange> ParsePrefixRange(std::string_view text);

// The file's one line.
absl::StatusOr<std::string> ReadPassword(const std::filesystem::path& file);

}  // namespace pathseal::gateway
