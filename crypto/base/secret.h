// Secrets on the stack and in values: wiping them, and telling Valgrind's taint test about them.
#pragma once

#include <cstddef>
#include <type_traits>

#include "base/wiping.h"

namespace pathseal::crypto {

// Zeroes the `size` bytes of stack below the caller, where the functions that it has called
// left their temporaries.
void WipeStack(size_t size);

// Returns work(), and wipes the stack that it used, which must be under `size` bytes.
template <class Work>
auto WipingStack(size_t size, const Work& work) {
  const struct Wiper {
    size_t size;
    ~Wiper() { WipeStack(size); }
  } wiper{size};
  return [&]() __attribute__((noinline)) { return work(); }();
}

// Under Valgrind, any branch or address that depends on marked memory is an error.
// Elsewhere both functions do nothing.
void MarkSecret(const void* memory, size_t size);
void MarkPublic(const void* memory, size_t size);

// Reveals a value that derives from a secret. Each caller says why that is safe.
template <class T>
T Declassify(T value) {
  MarkPublic(&value, sizeof value);
  return value;
}

// A value that is wiped when it is moved from or destroyed, and never copied by accident.
template <class T>
  requires std::is_trivially_copyable_v<T>
class Secret {
 public:
  Secret() = default;
  Secret(Secret&& other) noexcept : value_(other.value_) { other.Clear(); }
  Secret& operator=(Secret&& other) noexcept {
    value_ = other.value_;
    other.Clear();
    return *this;
  }
  ~Secret() { Clear(); }

  void Clear() { Wipe(&value_, sizeof value_); }
  T& operator*() { return value_; }
  const T& operator*() const { return value_; }
  T* operator->() { return &value_; }
  const T* operator->() const { return &value_; }

 private:
  T value_{};
};

}  // namespace pathseal::crypto
