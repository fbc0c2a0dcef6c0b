#include "keystore/key_store.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "crypto/encoding/text.h"
#include "keystore/folder.h"
#include "keystore/format.h"

namespace pathseal::keystore {
namespace {

using crypto::Quote;

constexpr std::string_view kSuffix = ".key";

std::string FileName(std::string_view name) { return absl::StrCat(name, kSuffix); }

// Every error is DATA_LOSS, and names the file.
absl::StatusOr<StoredKey> Load(const Folder& folder, std::string_view name,
                               crypto::Backend backend) {
  const absl::StatusOr<crypto::SecretBytes> file = folder.Read(FileName(name));
  if (!file.ok()) return absl::DataLossError(file.status().message());
  absl::StatusOr<StoredKey> key = Deserialize(*file, backend);
  if (key.ok() && key->name == name) return key;
  return absl::DataLossError(
      absl::StrCat("cannot load the key file ", folder.Describe(FileName(name)), ": ",
                   key.ok() ? absl::StrCat("it was renamed from ", FileName(key->name))
                            : std::string(key.status().message())));
}

}  // namespace

KeyStore::KeyStore(std::unique_ptr<Folder> folder) : folder_(std::move(folder)) {}
KeyStore::~KeyStore() = default;

absl::StatusOr<std::unique_ptr<KeyStore>> KeyStore::Open(const std::filesystem::path& path,
                                                         crypto::Backend backend) {
  absl::StatusOr<std::unique_ptr<Folder>> folder = Folder::Open(path);
  if (!folder.ok()) return folder.status();
  const absl::StatusOr<std::vector<std::string>> files = (*folder)->List();
  if (!files.ok()) return files.status();
  std::unique_ptr<KeyStore> store(new KeyStore(std::move(*folder)));
  for (std::string_view name : *files) {
    if (name.starts_with('.') || !absl::ConsumeSuffix(&name, kSuffix)) continue;
    absl::StatusOr<StoredKey> key = Load(*store->folder_, name, backend);
    if (key.ok()) {
      store->keys_.emplace(name, std::make_shared<StoredKey>(std::move(*key)));
    } else {
      store->damaged_.emplace(name, key.status());
    }
  }
  return store;
}

absl::StatusOr<KeyHandle> KeyStore::Add(StoredKey key) {
  if (absl::Status status = CheckKey(key); !status.ok()) return status;
  const std::lock_guard disk_lock(disk_mutex_);
  // Only holders of `disk_mutex_` change the maps, so they may read them without `mutex_`.
  if (keys_.contains(key.name)) {
    return absl::AlreadyExistsError(absl::StrCat("a key named ", Quote(key.name), " exists"));
  }
  if (const auto damaged = damaged_.find(key.name); damaged != damaged_.end()) {
    return absl::AlreadyExistsError(
        absl::StrCat("the name ", Quote(key.name), " is taken: ", damaged->second.message()));
  }
  if (absl::Status status = folder_->Create(FileName(key.name), Serialize(key)); !status.ok()) {
    return status;
  }
  KeyHandle handle = std::make_shared<StoredKey>(std::move(key));
  const std::lock_guard lock(mutex_);
  keys_.emplace(handle->name, handle);
  return handle;
}

absl::StatusOr<KeyHandle> KeyStore::Find(std::string_view name) const {
  {
    const std::shared_lock lock(mutex_);
    if (const auto found = keys_.find(name); found != keys_.end()) return found->second;
  }
  if (absl::Status status = CheckKeyName(name); !status.ok()) return status;
  // Without the file's path: anyone who may verify can ask for a name.
  if (damaged_.contains(name)) {
    return absl::DataLossError(
        absl::StrCat("the key file ", FileName(name), " did not load; the server's log says why"));
  }
  return absl::NotFoundError(absl::StrCat("no key is named ", Quote(name)));
}

std::vector<KeyHandle> KeyStore::List(std::string_view after, size_t limit) const {
  std::vector<KeyHandle> page;
  const std::shared_lock lock(mutex_);
  for (auto next = keys_.upper_bound(after); next != keys_.end() && page.size() < limit; ++next) {
    page.push_back(next->second);
  }
  return page;
}

absl::Status KeyStore::Delete(std::string_view name, ByteView ski) {
  const std::lock_guard disk_lock(disk_mutex_);
  const absl::StatusOr<KeyHandle> key = Find(name);
  if (!key.ok()) return key.status();
  if (!std::ranges::equal(ski, (*key)->ski)) {
    return absl::InvalidArgumentError(
        absl::StrCat(ski.empty() ? "deleting needs the SKI of " : "the SKI is not that of ",
                     Quote(name), "; nothing was deleted"));
  }
  if (absl::Status status = folder_->Remove(FileName(name)); !status.ok()) return status;
  {
    const std::lock_guard lock(mutex_);
    keys_.erase((*key)->name);
  }
  return folder_->Sync();
}

size_t KeyStore::size() const {
  const std::shared_lock lock(mutex_);
  return keys_.size();
}

std::vector<absl::Status> KeyStore::DamagedFiles() const {
  std::vector<absl::Status> errors;
  errors.reserve(damaged_.size());
  for (const auto& [name, error] : damaged_) errors.push_back(error);
  return errors;
}

}  // namespace pathseal::keystore
