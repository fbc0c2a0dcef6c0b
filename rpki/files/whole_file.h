// The most that one file of keys may keep in memory.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

#include "base/files.h"
#include "base/status.h"

namespace pathseal::rpki {

inline constexpr size_t kMaxBytesInMemory = size_t{256} << 20;

inline absl::Status TooLarge() { return BadInput("it is too large for a file of keys"); }

// Errors call the file "it".
inline absl::StatusOr<std::string> ReadWhole(const std::filesystem::path& path) {
  std::string bytes;
  bool fits = true;
  RETURN_IF_ERROR(ReadPieces(path, [&](std::string_view piece) {
    fits = bytes.size() + piece.size() <= kMaxBytesInMemory;
    if (fits) bytes += piece;
    return fits;
  }));
  if (!fits) return TooLarge();
  if (bytes.empty()) return BadInput("it is empty, or not yet written");
  return bytes;
}

}  // namespace pathseal::rpki
