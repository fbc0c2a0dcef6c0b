// Big-endian integers, as BGP, MRT, RTR and our key files write them.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>

#include "base/bytes.h"

namespace pathseal {

inline uint16_t LoadU16(const uint8_t* at) { return static_cast<uint16_t>(at[0] << 8 | at[1]); }
inline uint32_t LoadU32(const uint8_t* at) { return uint32_t{LoadU16(at)} << 16 | LoadU16(at + 2); }

// Each Store returns the end of what it wrote.
inline uint8_t* StoreU8(uint8_t* at, size_t value) {
  *at = static_cast<uint8_t>(value);
  return at + 1;
}
inline uint8_t* StoreU16(uint8_t* at, size_t value) {
  return StoreU8(StoreU8(at, value >> 8), value);
}
inline uint8_t* StoreU32(uint8_t* at, size_t value) {
  return StoreU16(StoreU16(at, value >> 16), value);
}
inline uint8_t* StoreBytes(uint8_t* at, ByteView bytes) { return std::ranges::copy(bytes, at).out; }

inline void AppendU8(std::string& out, size_t value) { out.push_back(static_cast<char>(value)); }
inline void AppendU16(std::string& out, size_t value) {
  AppendU8(out, value >> 8);
  AppendU8(out, value);
}
inline void AppendU32(std::string& out, size_t value) {
  AppendU16(out, value >> 16);
  AppendU16(out, value);
}
inline void AppendBytes(std::string& out, ByteView bytes) { out.append(AsString(bytes)); }

// Reads fields in order. Past the end it yields zeros and empty views and stops being ok(), so a
// parser checks once after a run of fields.
class ByteReader {
 public:
  explicit ByteReader(ByteView bytes) : rest_(bytes) {}

  bool ok() const { return ok_; }
  bool empty() const { return rest_.empty(); }
  ByteView rest() const { return rest_; }

  ByteView Bytes(size_t count) {
    if (count > rest_.size()) {
      ok_ = false;
      rest_ = {};
      return {};
    }
    const ByteView bytes = rest_.first(count);
    rest_ = rest_.subspan(count);
    return bytes;
  }

  uint8_t U8() {
    const ByteView bytes = Bytes(1);
    return bytes.empty() ? 0 : bytes[0];
  }
  uint16_t U16() {
    const ByteView bytes = Bytes(2);
    return bytes.empty() ? 0 : LoadU16(bytes.data());
  }
  uint32_t U32() {
    const ByteView bytes = Bytes(4);
    return bytes.empty() ? 0 : LoadU32(bytes.data());
  }

 private:
  ByteView rest_;
  bool ok_ = true;
};

}  // namespace pathseal
