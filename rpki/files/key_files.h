// A file or folder of router keys. Each file is read, and keeps its last good keys, on its own: so
// one that is broken cannot keep another's removed key trusted.
#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <utility>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "base/quota.h"
#include "rpki/key_list.h"

namespace pathseal::rpki {

// Not thread-safe.
class KeyFiles {
 public:
  struct File {
    KeyList list;        // The last good one. For a file of another kind, just a warning.
    absl::Status error;  // Of the last attempt. It names the file, or a folder above it.
    absl::Time unreadable_since = absl::InfiniteFuture();
    bool has_loaded = false;
    size_t stamp = 0;
  };

  // Each key that is loaded takes one of `room`.
  KeyFiles(std::filesystem::path path, Quota& room) : path_(std::move(path)), held_(room) {}

  // Reads the files that have changed or have failed, or with `force` all. One that has left its
  // folder is forgotten.
  void Read(bool force);

  const std::map<std::filesystem::path, File>& files() const { return files_; }

 private:
  void Load(const std::filesystem::path& path, File& file);

  std::filesystem::path path_;
  Quota::Claim held_;
  std::map<std::filesystem::path, File> files_;
};

}  // namespace pathseal::rpki
