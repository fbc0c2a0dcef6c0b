// Whether a server takes its nonces from a pool, and why.
#pragma once

#include <string_view>

#include "precompute/restore_watch.h"

namespace pathseal::engine {

// What the operator has said.
enum class PoolUse { kWhereSafe, kAlways, kNever };

struct NoncePolicy {
  std::string_view source() const { return pooled ? "pooled" : "hedged"; }

  bool pooled;
  std::string_view reason;       // One word, for a metric's label.
  std::string_view explanation;  // For people.
};

inline constexpr NoncePolicy kNoLockedMemory = {false, "memlock",
                                                "RLIMIT_MEMLOCK has no room for a pool"};

// Two copies of a pool give away the private key, so by default there is one only where a restore
// cannot go unnoticed.
NoncePolicy ChooseNoncePolicy(PoolUse use, const precompute::Machine& machine,
                              bool has_generation_counter);

}  // namespace pathseal::engine
