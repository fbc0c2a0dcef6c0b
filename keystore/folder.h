// A locked folder of small secret files, changed so that a crash leaves each whole or absent.
#pragma once

#include <sys/stat.h>

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/bytes.h"
#include "base/descriptor.h"
#include "base/wiping.h"
#include "crypto/base/secret.h"

namespace pathseal::keystore {

enum class Opening {
  kToServe,    // Makes the folder if need be.
  kToConvert,  // The folder must exist. Root acts for its owner.
  kToRead,     // Likewise, and it is not locked. Nothing may be written.
};

// Not thread-safe. Errors name the file.
class Folder {
 public:
  // Locks the folder until the object or its process dies.
  static absl::StatusOr<std::unique_ptr<Folder>> Open(const std::filesystem::path& path,
                                                      Opening opening);

  // Like the folder, the file must pass CheckOwnership.
  absl::StatusOr<SecretBytes> Read(const std::string& name) const;

  // Durable, with mode 0600, on return. ALREADY_EXISTS rather than overwrite.
  absl::Status Create(const std::string& name, ByteView contents);

  // A crash leaves the old contents or the new.
  absl::Status Replace(const std::string& name, ByteView contents);

  // A file that is gone already is no error. Durable only after Sync.
  absl::Status Remove(const std::string& name);
  absl::Status Sync();

  const std::filesystem::path& path() const { return path_; }

 private:
  Folder(std::filesystem::path path, Descriptor folder, uid_t user, gid_t group)
      : path_(std::move(path)), folder_(std::move(folder)), user_(user), group_(group) {}

  absl::Status WriteDraft(ByteView contents);

  const std::filesystem::path path_;
  const Descriptor folder_;
  const uid_t user_;  // Whom we act for.
  const gid_t group_;
};

}  // namespace pathseal::keystore
