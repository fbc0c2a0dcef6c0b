// A lock for many readers, which starves no writer and outlives a fork.
#pragma once

#include <pthread.h>

namespace pathseal::srx {

// There is one in the process. A fork waits until nobody holds it, so that a child finds whole all
// that it guards, and no inner lock held. Nothing may wait for the network under it.
class ForkLock {
 public:
  static ForkLock& Get() {
    static ForkLock* const the_lock = [] {
      // The child has another thread's number, so it cannot unlock what the parent has locked.
      pthread_atfork([] { Get().lock(); }, [] { Get().unlock(); }, [] { Get().lock_ = kUnlocked; });
      return new ForkLock;
    }();
    return *the_lock;
  }

  void lock() { pthread_rwlock_wrlock(&lock_); }
  void unlock() { pthread_rwlock_unlock(&lock_); }
  void lock_shared() { pthread_rwlock_rdlock(&lock_); }
  void unlock_shared() { unlock(); }

 private:
  static constexpr pthread_rwlock_t kUnlocked = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;

  pthread_rwlock_t lock_ = kUnlocked;
};

}  // namespace pathseal::srx
