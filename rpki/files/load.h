// Reads router keys and SLURM from disk. The content decides the format, not the name.
#pragma once

#include <filesystem>

#include "absl/status/statusor.h"
#include "rpki/files/slurm.h"
#include "rpki/key_list.h"

namespace pathseal::rpki {

// Reads one file, of at most `room` keys. Errors name it. Unimplemented if it is of no known kind.
absl::StatusOr<KeyList> LoadKeys(const std::filesystem::path& file, size_t room);

absl::StatusOr<Slurm> LoadSlurm(const std::filesystem::path& path);

}  // namespace pathseal::rpki
