#include "proto/wire/writer.h"

#include <algorithm>
#include <bit>

namespace pathseal::wire {

void Writer::Grow(size_t size) {
  constexpr size_t kSlack = 256;  // Holds the small fields around a reserved list.
  buffer_.resize(std::max(size_ + size + kSlack, 2 * buffer_.size()));
}

void Writer::SetLength(size_t start) {
  const size_t length = size_ - start;
  if (length < 0x80) {
    buffer_[start - 1] = static_cast<uint8_t>(length);
    return;
  }
  const size_t extra = (std::bit_width(length) - 1) / 7;
  Extend(extra);
  std::memmove(&buffer_[start + extra], &buffer_[start], length);
  size_ = start - 1;
  Varint(length);
  size_ += length;
}

}  // namespace pathseal::wire
