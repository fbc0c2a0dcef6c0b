// The tags of protobuf's wire format, and its rule for text.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace pathseal::server::wire {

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

bool IsUtf8(std::string_view text);

// `text` itself if it is UTF-8, and otherwise escaped. A file's name, for one, need not be.
std::string ForceUtf8(std::string_view text);

}  // namespace pathseal::server::wire
