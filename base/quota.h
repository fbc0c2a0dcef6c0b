// A limited supply of something, such as places or memory, that threads take from without waiting.
#pragma once

#include <atomic>
#include <cstddef>
#include <utility>

namespace pathseal {

// Thread-safe. It must outlive its claims.
class Quota {
 public:
  // A part of the supply, which returns to it when the claim ends. For one thread at a time.
  class Claim {
   public:
    explicit Claim(Quota& quota) : quota_(&quota) {}
    Claim(Claim&& other) noexcept : quota_(other.quota_), size_(std::exchange(other.size_, 0)) {}
    ~Claim() { Shrink(0); }

    // False, and no change, if too little is left.
    [[nodiscard]] bool Resize(size_t size) {
      size_t left = quota_->left_;
      do {
        if (size > left + size_) return false;
      } while (!quota_->left_.compare_exchange_weak(left, left + size_ - size));
      size_ = size;
      return true;
    }

    void Shrink(size_t most) {
      if (size_ > most) quota_->left_ += std::exchange(size_, most) - most;
    }

    size_t size() const { return size_; }

    // What it could grow to just now.
    size_t reach() const { return size_ + quota_->left_; }

   private:
    Quota* quota_;
    size_t size_ = 0;
  };

  explicit Quota(size_t size) : left_(size) {}

  size_t left() const { return left_; }

 private:
  std::atomic<size_t> left_;
};

}  // namespace pathseal
