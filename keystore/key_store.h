// Named keys, one file each in a folder, and all of them in memory.
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <shared_mutex>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/bytes.h"
#include "base/wiping.h"
#include "crypto/base/backend.h"
#include "keystore/mounted_folder.h"
#include "keystore/store_key.h"
#include "keystore/stored_key.h"
#include "keystore/versions.h"

namespace pathseal::keystore {

class Folder;

struct Encryption {
  std::filesystem::path key_file;  // Of the store key. Empty for a plain store.
  // Rewrite the files that are under the previous key, or plain if there is none. All others are
  // refused, or whoever can write to the folder could add a key to an encrypted store.
  bool convert = false;
  std::filesystem::path previous_key_file;
  bool only_check = false;  // The store is read beside its server, and must not be changed.
};

// If set, it is asked once a change has passed every check, and before it is made. It gets the
// version that is concerned. An error stops the change.
using Permit = std::function<absl::Status(const crypto::Ski&)>;

// Thread-safe. Lookups never wait for the disk.
class KeyStore {
 public:
  // Makes `path` with mode 0700 if it is absent, except to convert it. FAILED_PRECONDITION if
  // another store has it open; PERMISSION_DENIED if another user could have planted a key;
  // UNAUTHENTICATED if a file is not under the store key. A conversion that was cut short can be
  // run again.
  static absl::StatusOr<std::unique_ptr<KeyStore>> Open(const std::filesystem::path& path,
                                                        crypto::Backend backend,
                                                        const Encryption& encryption = {});

  // A store over a MountedFolder, whose every change gives FAILED_PRECONDITION. Every file must
  // load, or a replica would take calls for a key that it lacks.
  static absl::StatusOr<std::unique_ptr<KeyStore>> Mount(const std::filesystem::path& path,
                                                         crypto::Backend backend,
                                                         const std::filesystem::path& key_file);
  ~KeyStore();

  // Whether a store could be opened with the secret in that file. OK for an empty path.
  static absl::Status CheckStoreKey(const std::filesystem::path& key_file);

  // Reads a mounted folder again. If it cannot be listed, nothing changes. See also DamagedFiles.
  absl::Status Reload(const Reading& reading = {});

  // Drops the keys of a mounted folder that is gone.
  void Withdraw();

  // The key is whole and durable when this returns. ALREADY_EXISTS if any file has its name.
  absl::StatusOr<KeyHandle> Add(StoredKey key, const Permit& permit = {});

  // Puts in a key's place what `edit` makes of a copy. That is durable when this returns, and a
  // crash leaves the old key or the new one.
  absl::StatusOr<KeyHandle> Change(std::string_view name,
                                   absl::FunctionRef<Changed(StoredKey&)> edit,
                                   const Permit& permit = {});

  // INVALID_ARGUMENT for a bad name, NOT_FOUND, or DATA_LOSS if the key's file did not load.
  absl::StatusOr<KeyHandle> Find(std::string_view name) const;

  // The first `limit` keys whose names sort after `after`, and pass `filter` if there is one. That
  // is asked without the lock.
  using NameFilter = std::function<bool(std::string_view)>;
  std::vector<KeyHandle> List(std::string_view after, size_t limit,
                              const NameFilter& filter = {}) const;

  // Whether a key on another curve has the same private scalar.
  bool HasTwinOf(const KeyPair& key) const;

  // The SKIs must pass CheckNamesEveryVersion.
  absl::Status Delete(std::string_view name, std::span<const ByteView> skis,
                      const Permit& permit = {});

  size_t size() const;
  const std::vector<std::string>& converted() const { return converted_; }  // By Open.

  // For each key file that did not load, an error that names it. Such files are left as they are.
  std::vector<absl::Status> DamagedFiles() const;

 private:
  using StoreKeyHandle = std::shared_ptr<const StoreKey>;

  KeyStore(std::unique_ptr<Folder> folder, StoreKeyHandle store_key);

  absl::Status CheckWritable() const;
  absl::Status Load(std::string_view name, crypto::Backend backend, const StoreKey* older_key);
  SecretBytes Encode(const StoredKey& key) const;

  const std::unique_ptr<Folder> folder_;  // Null just if there is `mounted_`.
  std::optional<MountedFolder> mounted_;
  const StoreKeyHandle store_key_;
  std::vector<std::string> converted_;
  std::mutex disk_mutex_;  // Held for a whole change, and taken before `mutex_`.
  mutable std::shared_mutex mutex_;
  Contents contents_;
};

}  // namespace pathseal::keystore
