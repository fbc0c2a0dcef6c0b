// Reads router keys and SLURM from disk. The content decides the format, not the name.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "rpki/files/slurm.h"
#include "rpki/key_list.h"

namespace pathseal::rpki {

// The file itself, or those in a folder and below it, sorted. Leaves out hidden names, and what
// is private to a key vault. A folder that cannot be listed stands for its files.
std::vector<std::filesystem::path> ListFiles(const std::filesystem::path& path);

// One of those, and the certificates behind it if it is a key vault's list.
std::vector<std::filesystem::path> PartsOf(const std::filesystem::path& file);

// Reads one of those. Errors name it. Unimplemented if it is of no known kind.
absl::StatusOr<KeyList> LoadKeys(const std::filesystem::path& file);

absl::StatusOr<Slurm> LoadSlurm(const std::filesystem::path& path);

// Fit for a log line.
std::string Printable(const std::filesystem::path& path);

}  // namespace pathseal::rpki
