#include "keystore/locked_allocator.h"

#include "crypto/base/pages.h"

namespace pathseal::keystore {
namespace {

struct SecretPages {
  std::mutex mutex;
  std::vector<crypto::Pages> all;
  size_t locked = 0;  // So many at the front of `all`.
};

SecretPages& TheSecretPages() {
  static SecretPages& pages = *new SecretPages;  // They must outlive every key.
  return pages;
}

}  // namespace

void* NewSecretPages(size_t size) {
  SecretPages& pages = TheSecretPages();
  std::unique_lock lock(pages.mutex);
  void* data = pages.all.emplace_back(crypto::Pages::ForSecrets(size)).data();
  lock.unlock();
  LockSecrets();
  return data;
}

bool LockSecrets() {
  SecretPages& pages = TheSecretPages();
  const std::lock_guard lock(pages.mutex);
  while (pages.locked < pages.all.size() && pages.all[pages.locked].Lock()) ++pages.locked;
  return pages.locked == pages.all.size();
}

}  // namespace pathseal::keystore
