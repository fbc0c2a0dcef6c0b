#include "crypto/base/integer.h"

#include <cstring>

namespace pathseal::crypto {

Integer FromBigEndian(ByteView bytes) {
  Integer out{};
  size_t left = bytes.size();
  size_t word = 0;
  for (; left >= 8; left -= 8) {
    uint64_t value;
    std::memcpy(&value, &bytes[left - 8], 8);
    out[word++] = __builtin_bswap64(value);
  }
  for (size_t i = 0; i < left; ++i) out[word] = out[word] << 8 | bytes[i];
  return out;
}

void ToBigEndian(const Integer& a, std::span<uint8_t> out) {
  size_t left = out.size();
  size_t word = 0;
  for (; left >= 8; left -= 8) {
    const uint64_t value = __builtin_bswap64(a[word++]);
    std::memcpy(&out[left - 8], &value, 8);
  }
  for (size_t i = 0; i < left; ++i) out[left - 1 - i] = static_cast<uint8_t>(a[word] >> 8 * i);
}

}  // namespace pathseal::crypto
