// The tags of protobuf's wire format.
#pragma once

#include <cstdint>

namespace pathseal::wire {

enum class Type : uint32_t {
  kVarint = 0,
  kFixed64 = 1,
  kBytes = 2,
  kGroupStart = 3,
  kGroupEnd = 4,
  kFixed32 = 5,
};

constexpr uint32_t Tag(uint32_t number, Type type) {
  return number << 3 | static_cast<uint32_t>(type);
}
constexpr uint32_t NumberOf(uint32_t tag) { return tag >> 3; }
constexpr Type TypeOf(uint32_t tag) { return static_cast<Type>(tag & 7); }

}  // namespace pathseal::wire
