// Memory straight from the kernel, for uses that malloc serves badly.
#pragma once

#include <cstddef>
#include <utility>

namespace pathseal::crypto {

// Zero-filled pages, unmapped on destruction. The factories throw std::bad_alloc as `new` does.
class Pages {
 public:
  static constexpr size_t kHugePageSize = size_t{2} << 20;

  // For tables that are read at random: in huge pages where the system allows.
  static Pages Huge(size_t size);

  // The same, but small pages at first, which Linux merges in the background. A huge page's first
  // use can stall a virtual machine's CPU for milliseconds.
  static Pages HugeLater(size_t size);

  // For secrets: left out of core dumps, and zero in a forked child. Locking and wiping them is
  // the owner's job.
  static Pages ForSecrets(size_t size);

  Pages(Pages&& other) noexcept : data_(std::exchange(other.data_, nullptr)), size_(other.size_) {}
  ~Pages();

  // Keeps them out of swap until they are unmapped. False if RLIMIT_MEMLOCK has no room for them.
  [[nodiscard]] bool Lock() const;

  void* data() const { return data_; }
  size_t size() const { return size_; }

 private:
  static Pages Aligned(size_t size);
  Pages(void* data, size_t size) : data_(data), size_(size) {}

  void* data_;
  size_t size_;
};

}  // namespace pathseal::crypto
