#include "crypto/base/pages.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdint>
#include <new>

namespace pathseal::crypto {
namespace {

// Linux has had it since 4.14; the sysroot's headers may not.
constexpr int kWipeOnFork = 18;

char* Map(size_t size) {
  void* data = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (data == MAP_FAILED) throw std::bad_alloc();
  return static_cast<char*>(data);
}

}  // namespace

Pages Pages::Huge(size_t size) {
  Pages pages = Aligned(size);
  madvise(pages.data_, pages.size_, MADV_HUGEPAGE);
  return pages;
}

Pages Pages::HugeLater(size_t size) {
  Pages pages = Aligned(size);
  madvise(pages.data_, pages.size_, MADV_NOHUGEPAGE);
  // A range that has one small page gets small ones until it is merged.
  for (size_t at = 0; at < pages.size_; at += kHugePageSize)
    static_cast<volatile char*>(pages.data_)[at] = 0;
  madvise(pages.data_, pages.size_, MADV_HUGEPAGE);
  return pages;
}

Pages Pages::Aligned(size_t size) {
  size = (size + kHugePageSize - 1) / kHugePageSize * kHugePageSize;
  // Only aligned ranges get huge pages: map one page too many and trim both ends.
  char* start = Map(size + kHugePageSize);
  const size_t lead = -reinterpret_cast<uintptr_t>(start) % kHugePageSize;
  if (lead > 0) munmap(start, lead);
  munmap(start + lead + size, kHugePageSize - lead);
  return {start + lead, size};
}

Pages Pages::ForSecrets(size_t size) {
  char* data = Map(size);
  madvise(data, size, MADV_DONTDUMP);
  madvise(data, size, kWipeOnFork);
  return {data, size};
}

// The sanitizers replace the C library's mlock with a function that does nothing.
bool Pages::Lock() const { return syscall(SYS_mlock, data_, size_) == 0; }

Pages::~Pages() {
  if (data_ != nullptr) munmap(data_, size_);
}

}  // namespace pathseal::crypto
