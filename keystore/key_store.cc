#include "keystore/key_store.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/escape.h"
#include "base/files.h"
#include "base/status.h"
#include "base/wiping.h"
#include "keystore/folder.h"
#include "keystore/format.h"
#include "keystore/locked_allocator.h"

namespace pathseal::keystore {
namespace {

constexpr std::string_view kSuffix = ".key";

std::string FileName(std::string_view name) { return absl::StrCat(name, kSuffix); }

// Null for an empty path.
absl::StatusOr<std::shared_ptr<const StoreKey>> ReadStoreKey(const std::filesystem::path& path) {
  if (path.empty()) return nullptr;
  absl::StatusOr<StoreKey> key =
      crypto::WipingStack(kKeyStackBytes, [&] { return StoreKey::FromFile(path); });
  if (key.ok()) return MakeLocked(*std::move(key));
  return absl::FailedPreconditionError(absl::StrCat("the store key ", Quote(path.native()),
                                                    " is unusable: ", key.status().message()));
}

}  // namespace

KeyStore::KeyStore(std::unique_ptr<Folder> folder, StoreKeyHandle store_key)
    : folder_(std::move(folder)), store_key_(std::move(store_key)) {}
KeyStore::~KeyStore() = default;

absl::StatusOr<std::unique_ptr<KeyStore>> KeyStore::Open(const std::filesystem::path& path,
                                                         crypto::Backend backend,
                                                         const Encryption& encryption) {
  ASSIGN_OR_RETURN(const StoreKeyHandle store_key, ReadStoreKey(encryption.key_file));
  ASSIGN_OR_RETURN(const StoreKeyHandle previous, ReadStoreKey(encryption.previous_key_file));
  const StoreKey* older_key = encryption.convert ? previous.get() : store_key.get();

  const Opening opening = encryption.only_check ? Opening::kToRead
                          : encryption.convert  ? Opening::kToConvert
                                                : Opening::kToServe;
  ASSIGN_OR_RETURN(std::unique_ptr<Folder> folder, Folder::Open(path, opening));
  ASSIGN_OR_RETURN(const std::vector<std::string> files, ListFolder(path, Subfolders::kListed));
  std::unique_ptr<KeyStore> store(new KeyStore(std::move(folder), store_key));
  for (std::string_view name : files) {
    if (name.starts_with('.') || !absl::ConsumeSuffix(&name, kSuffix)) continue;
    RETURN_IF_ERROR(
        crypto::WipingStack(kKeyStackBytes, [&] { return store->Load(name, backend, older_key); }));
  }
  // Only once every file has opened, so that a mistaken store key ends up on none of them.
  for (const std::string& name : store->converted_) {
    RETURN_IF_ERROR(
        store->folder_->Replace(FileName(name), store->Encode(*store->contents_.keys().at(name))));
  }
  return store;
}

absl::StatusOr<std::unique_ptr<KeyStore>> KeyStore::Mount(const std::filesystem::path& path,
                                                          crypto::Backend backend,
                                                          const std::filesystem::path& key_file) {
  ASSIGN_OR_RETURN(const StoreKeyHandle store_key, ReadStoreKey(key_file));
  std::unique_ptr<KeyStore> store(new KeyStore(nullptr, nullptr));
  store->mounted_.emplace(path, store_key, backend);
  absl::Status status = store->Reload();
  for (const absl::Status& damage : store->DamagedFiles()) status.Update(damage);
  RETURN_IF_ERROR(status);
  return store;
}

absl::Status KeyStore::CheckStoreKey(const std::filesystem::path& key_file) {
  return ReadStoreKey(key_file).status();
}

absl::Status KeyStore::Reload(const Reading& reading) {
  if (!mounted_) return absl::OkStatus();
  const std::lock_guard disk_lock(disk_mutex_);
  ASSIGN_OR_RETURN(Contents contents, mounted_->Read(reading));
  const std::lock_guard lock(mutex_);
  std::swap(contents_, contents);
  return absl::OkStatus();
}

void KeyStore::Withdraw() {
  if (!mounted_) return;
  const std::lock_guard disk_lock(disk_mutex_);
  mounted_->Forget();
  const std::lock_guard lock(mutex_);
  contents_ = {};
}

absl::Status KeyStore::CheckWritable() const {
  if (!mounted_) return absl::OkStatus();
  return absl::FailedPreconditionError(
      "the server's keys are read-only (--keys-dir); change them in that folder, for every "
      "replica");
}

// A damaged file is noted, and no error.
absl::Status KeyStore::Load(std::string_view name, crypto::Backend backend,
                            const StoreKey* older_key) {
  const absl::StatusOr<SecretBytes> file = folder_->Read(FileName(name));
  if (absl::IsPermissionDenied(file.status())) return file.status();
  if (!file.ok()) {
    contents_.damaged.emplace(name, absl::DataLossError(file.status().message()));
    return absl::OkStatus();
  }
  const std::filesystem::path path = folder_->path() / FileName(name);
  const int64_t written = WrittenAt(path);
  absl::StatusOr<StoredKey> key = Deserialize(*file, store_key_.get(), backend, written);
  const bool outdated = absl::IsUnauthenticated(key.status());
  if (outdated) {
    absl::StatusOr<StoredKey> attempt = Deserialize(*file, older_key, backend, written);
    if (!absl::IsUnauthenticated(attempt.status())) key = std::move(attempt);
  }
  if (key.ok() && key->name == name) {
    contents_.Add(std::make_shared<StoredKey>(*std::move(key)));
    if (outdated) converted_.emplace_back(name);
    return absl::OkStatus();
  }
  const std::string message =
      absl::StrCat("cannot load the key file ", QuotePath(path), ": ",
                   key.ok() ? absl::StrCat("it was renamed from ", FileName(key->name))
                            : std::string(key.status().message()));
  if (absl::IsUnauthenticated(key.status())) return absl::UnauthenticatedError(message);
  contents_.damaged.emplace(name, absl::DataLossError(message));
  return absl::OkStatus();
}

SecretBytes KeyStore::Encode(const StoredKey& key) const {
  return crypto::WipingStack(kKeyStackBytes, [&] { return Serialize(key, store_key_.get()); });
}

absl::StatusOr<KeyHandle> KeyStore::Add(StoredKey key, const Permit& permit) {
  RETURN_IF_ERROR(CheckWritable());
  RETURN_IF_ERROR(CheckKey(key));
  const std::lock_guard disk_lock(disk_mutex_);
  // Only holders of `disk_mutex_` change the maps, so they may read them without `mutex_`.
  if (contents_.keys().contains(key.name)) {
    return absl::AlreadyExistsError(absl::StrCat("a key named ", Quote(key.name), " exists"));
  }
  if (const auto damaged = contents_.damaged.find(key.name); damaged != contents_.damaged.end()) {
    return absl::AlreadyExistsError(
        absl::StrCat("the name ", Quote(key.name), " is taken: ", damaged->second.message()));
  }
  if (permit) RETURN_IF_ERROR(permit(key.active().ski()));
  RETURN_IF_ERROR(folder_->Create(FileName(key.name), Encode(key)));
  KeyHandle handle = std::make_shared<StoredKey>(std::move(key));
  const std::lock_guard lock(mutex_);
  contents_.Add(handle);
  return handle;
}

absl::StatusOr<KeyHandle> KeyStore::Change(std::string_view name,
                                           absl::FunctionRef<Changed(StoredKey&)> edit,
                                           const Permit& permit) {
  RETURN_IF_ERROR(CheckWritable());
  const std::lock_guard disk_lock(disk_mutex_);
  ASSIGN_OR_RETURN(const KeyHandle before, Find(name));
  auto after = std::make_shared<StoredKey>(*before);
  ASSIGN_OR_RETURN(const crypto::Ski ski, edit(*after));
  RETURN_IF_ERROR(CheckKey(*after));
  if (permit) RETURN_IF_ERROR(permit(ski));
  RETURN_IF_ERROR(folder_->Replace(FileName(name), Encode(*after)));
  const std::lock_guard lock(mutex_);
  contents_.Remove(*before);
  contents_.Add(after);
  return after;
}

absl::StatusOr<KeyHandle> KeyStore::Find(std::string_view name) const {
  const std::shared_lock lock(mutex_);
  if (const auto found = contents_.keys().find(name); found != contents_.keys().end()) {
    return found->second;
  }
  RETURN_IF_ERROR(CheckKeyName(name));
  // Without the file's path: anyone who may verify can ask for a name.
  if (contents_.damaged.contains(name)) {
    return absl::DataLossError(absl::StrCat("the file of the key ", Quote(name),
                                            " did not load; the server's log says why"));
  }
  return absl::NotFoundError(absl::StrCat("no key is named ", Quote(name)));
}

std::vector<KeyHandle> KeyStore::List(std::string_view after, size_t limit,
                                      const NameFilter& filter) const {
  constexpr size_t kKeysPerLock = 256;  // So that a long search holds up no change.
  std::vector<KeyHandle> page, step;
  std::string last(after);
  do {
    step.clear();
    std::shared_lock lock(mutex_);
    for (auto next = contents_.keys().upper_bound(last);
         next != contents_.keys().end() && step.size() < kKeysPerLock; ++next) {
      step.push_back(next->second);
    }
    lock.unlock();
    for (const KeyHandle& key : step) {
      if (page.size() < limit && (!filter || filter(key->name))) page.push_back(key);
    }
    if (!step.empty()) last = step.back()->name;
  } while (step.size() == kKeysPerLock && page.size() < limit);
  return page;
}

bool KeyStore::HasTwinOf(const KeyPair& key) const {
  const std::shared_lock lock(mutex_);
  return contents_.HasTwinOf(key);
}

absl::Status KeyStore::Delete(std::string_view name, std::span<const ByteView> skis,
                              const Permit& permit) {
  RETURN_IF_ERROR(CheckWritable());
  const std::lock_guard disk_lock(disk_mutex_);
  ASSIGN_OR_RETURN(const KeyHandle key, Find(name));
  RETURN_IF_ERROR(CheckNamesEveryVersion(*key, skis));
  if (permit) RETURN_IF_ERROR(permit(key->active().ski()));
  RETURN_IF_ERROR(folder_->Remove(FileName(name)));
  {
    const std::lock_guard lock(mutex_);
    contents_.Remove(*key);
  }
  return folder_->Sync();
}

size_t KeyStore::size() const {
  const std::shared_lock lock(mutex_);
  return contents_.keys().size();
}

std::vector<absl::Status> KeyStore::DamagedFiles() const {
  std::vector<absl::Status> errors;
  const std::shared_lock lock(mutex_);
  errors.reserve(contents_.damaged.size());
  for (const auto& [name, error] : contents_.damaged) errors.push_back(error);
  return errors;
}

}  // namespace pathseal::keystore
