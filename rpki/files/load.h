// Reads router keys and SLURM from disk. The content decides the format, not the name.
#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "rpki/files/slurm.h"
#include "rpki/key_list.h"

namespace pathseal::rpki {

// The file itself, or those in a folder and below it, sorted. Leaves out hidden names, and what
// is private to a key vault.
absl::StatusOr<std::vector<std::filesystem::path>> ListFiles(const std::filesystem::path& path);

// Reads a file or a folder. Errors name the file. A folder may hold files of other kinds, except
// under the names in `key_files`: those held keys before, so they are being rewritten. Success
// brings `key_files` up to date.
absl::StatusOr<KeyList> LoadKeys(const std::filesystem::path& path,
                                 std::set<std::filesystem::path>& key_files);

absl::StatusOr<Slurm> LoadSlurm(const std::filesystem::path& path);

// Fit for a log line.
std::string Printable(const std::filesystem::path& path);

}  // namespace pathseal::rpki
