// Memory for long-lived secrets, one object at a time.
#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "absl/log/check.h"
#include "crypto/base/secret.h"

namespace pathseal::keystore {

// Pages for secrets, which last for ever. They are locked in RAM if RLIMIT_MEMLOCK has room.
void* NewSecretPages(size_t size);

// Tries again for those that found no room. Returns whether all are locked. Both are thread-safe.
bool LockSecrets();

// Objects share such pages, and their places are kept for reuse. Thread-safe.
template <class T>
class LockedAllocator {
 public:
  using value_type = T;

  LockedAllocator() = default;
  template <class U>
  explicit LockedAllocator(const LockedAllocator<U>&) {}

  T* allocate(size_t count) {
    CHECK_EQ(count, 1u);
    Pool& pool = ThePool();
    const std::lock_guard lock(pool.mutex);
    if (pool.spare.empty()) {
      T* slots = static_cast<T*>(NewSecretPages(kSlots * sizeof(T)));
      for (size_t i = 0; i < kSlots; ++i) pool.spare.push_back(slots + i);
    }
    T* slot = pool.spare.back();
    pool.spare.pop_back();
    return slot;
  }

  void deallocate(T* slot, size_t) {
    Wipe(static_cast<void*>(slot), sizeof(T));
    const std::lock_guard lock(ThePool().mutex);
    ThePool().spare.push_back(slot);
  }

  bool operator==(const LockedAllocator&) const = default;

 private:
  static constexpr size_t kSlots = 128;

  struct Pool {
    std::mutex mutex;
    std::vector<T*> spare;
  };

  static Pool& ThePool() {
    static Pool& pool = *new Pool;  // It must outlive every key.
    return pool;
  }
};

template <class T>
std::shared_ptr<const T> MakeLocked(T secret) {
  return std::allocate_shared<T>(LockedAllocator<T>(), std::move(secret));
}

}  // namespace pathseal::keystore
