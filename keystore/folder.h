// A locked folder of small secret files, changed so that a crash leaves each whole or absent.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/bytes.h"
#include "crypto/base/secret.h"

namespace pathseal::keystore {

// A whole file or pipe of at most `limit` bytes, anywhere. Errors name it.
absl::StatusOr<crypto::SecretBytes> ReadSecretFile(const std::filesystem::path& path, size_t limit);

// The names in any folder, sorted.
absl::StatusOr<std::vector<std::string>> ListFolder(const std::filesystem::path& path);

std::string QuotePath(const std::filesystem::path& path);

// Not thread-safe. Errors name the file.
class Folder {
 public:
  // Makes the folder if need be, and locks it until the object or its process dies.
  static absl::StatusOr<std::unique_ptr<Folder>> Open(const std::filesystem::path& path);

  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder();

  absl::StatusOr<crypto::SecretBytes> Read(const std::string& name) const;

  // Durable, with mode 0600, on return. ALREADY_EXISTS rather than overwrite.
  absl::Status Create(const std::string& name, ByteView contents);

  // A crash leaves the old contents or the new.
  absl::Status Replace(const std::string& name, ByteView contents);

  // A file that is gone already is no error. Durable only after Sync.
  absl::Status Remove(const std::string& name);
  absl::Status Sync();

  // Quoted, for messages.
  std::string Describe(std::string_view name) const;

 private:
  Folder(std::filesystem::path path, int fd) : path_(std::move(path)), fd_(fd) {}

  absl::Status WriteDraft(ByteView contents);

  const std::filesystem::path path_;
  const int fd_;
};

}  // namespace pathseal::keystore
