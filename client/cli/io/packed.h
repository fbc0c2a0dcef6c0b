// Compressed files, and the containers that we can only name.
#pragma once

#include <string_view>

#include "absl/status/status.h"
#include "client/cli/io/source.h"

namespace pathseal::io {

// Unpacks gzip, bzip2, xz and zstd, of any number of members. Other data passes unchanged.
Buffer Decompressed(Buffer input);

// An error that says what to do, if a file that starts so is Parquet, an archive or the like. A
// pipe is awaited for kLongestMagic bytes. That leaves out tar, which writes a whole block at once.
inline constexpr size_t kLongestMagic = 7;
absl::Status RefuseOtherFormats(std::string_view start);

}  // namespace pathseal::io
