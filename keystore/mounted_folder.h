// A folder of keys that someone else writes, as a mounted Secret is.
//
// A file holds a whole key in the store's format, or one version as ParseKeyFile takes it. The
// name of that is NAME[.USE][.STATE][.EXTENSION]. USE is "ecdh", or "as64496" for a BGPsec key of
// that AS. STATE is "STAGED" or "PREVIOUS", and may go on with "-" and any text; no key's name has
// capitals. The file without a state is the active version.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <stop_token>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "crypto/base/backend.h"
#include "keystore/contents.h"
#include "keystore/store_key.h"
#include "keystore/stored_key.h"

namespace pathseal::keystore {

struct Reading {
  bool force = false;    // Parse even the files whose stamps have not changed.
  std::stop_token stop;  // Ends it early, with CANCELLED and no change.
};

// Not thread-safe.
class MountedFolder {
 public:
  // With a store key it takes only files that are encrypted with it.
  MountedFolder(std::filesystem::path path, std::shared_ptr<const StoreKey> store_key,
                crypto::Backend backend)
      : path_(std::move(path)), store_key_(std::move(store_key)), backend_(backend) {}

  // Those that Read takes for keys.
  static absl::StatusOr<std::vector<std::filesystem::path>> Files(
      const std::filesystem::path& folder);

  // A file that no longer loads is damaged, and yields its last good key, unless it is a link that
  // leads nowhere.
  absl::StatusOr<Contents> Read(const Reading& reading);

  void Forget() { last_good_.clear(); }

 private:
  struct GoodFile {
    KeyHandle key;
    size_t stamp = 0;  // Of the file that it came from.
  };

  absl::StatusOr<KeyHandle> Load(const std::string& file) const;

  const std::filesystem::path path_;
  const std::shared_ptr<const StoreKey> store_key_;
  const crypto::Backend backend_;
  std::map<std::string, GoodFile> last_good_;  // By the file's name.
};

}  // namespace pathseal::keystore
