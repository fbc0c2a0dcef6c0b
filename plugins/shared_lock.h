// A lock for many readers. Unlike std::shared_mutex on glibc, it starves no writer.
#pragma once

#include <pthread.h>

namespace pathseal::plugins {

// No thread may take it twice, even to read.
class SharedLock {
 public:
  void lock() { pthread_rwlock_wrlock(&lock_); }
  void unlock() { pthread_rwlock_unlock(&lock_); }
  void lock_shared() { pthread_rwlock_rdlock(&lock_); }
  void unlock_shared() { unlock(); }

 private:
  pthread_rwlock_t lock_ = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
};

}  // namespace pathseal::plugins
