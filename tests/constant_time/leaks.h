// Deliberate leaks. A checker that misses them proves nothing.
#pragma once

#include <cstdint>
#include <cstdio>
#include <string_view>

namespace pathseal::crypto {

// `kind` is "branch" or "address"; anything else leaks nothing.
[[gnu::noinline]] inline void Leak(std::string_view kind, const uint64_t& secret) {
  static const volatile uint8_t kTable[256] = {};
  if (kind == "branch" && secret % 2 == 1) std::puts("odd");
  if (kind == "address") std::printf("%d\n", kTable[secret % 256]);
}

}  // namespace pathseal::crypto
