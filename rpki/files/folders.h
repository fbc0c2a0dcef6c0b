// Which files a path given for router keys stands for.
#pragma once

#include <filesystem>
#include <vector>

#include "absl/status/statusor.h"

namespace pathseal::rpki {

// The file itself, or those in a folder and below it, sorted. Leaves out hidden names, and what
// is private to a key vault. A folder that cannot be listed stands for its files.
std::vector<std::filesystem::path> ListFiles(const std::filesystem::path& path);

// Those, and every file that reading them opens: what a FileWatch must look at. It never fails.
absl::StatusOr<std::vector<std::filesystem::path>> ListFilesAndParts(
    const std::filesystem::path& path);

}  // namespace pathseal::rpki
