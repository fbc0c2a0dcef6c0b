// What happens after a caller's bug, or a failure after which no key is safe.
#pragma once

#include <atomic>

namespace pathseal::crypto {

// By default the process aborts. A library in another's process sets this, and catches
// std::logic_error.
inline std::atomic<bool> broken_rules_throw = false;

}  // namespace pathseal::crypto
