// How a plug-in behaves in another program's process: it never ends it, signals it or holds it up.
#pragma once

#include <cstdint>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"

namespace pathseal::plugins {

// Writes one line to standard error, unless that would wait, or there have been many lately.
void Say(std::string_view function, std::string_view message) noexcept;

// A failure with the interface's own code for it. Without a message it is routine, and not said.
absl::Status WithCode(uint64_t code, absl::Status status);
template <class... Parts>
absl::Status Refusal(uint64_t code, const Parts&... parts) {
  return WithCode(code, absl::InvalidArgumentError(absl::StrCat(parts...)));
}

// Codes of the interface, for failures that bring none.
struct Fallbacks {
  uint64_t (*of_status)(absl::StatusCode);
  uint64_t no_memory, broken_rule;
};

// Runs one call of the host's. Returns 0 for success, and otherwise says why and returns the code.
// No exception passes it, and no fork or cancellation cuts it short.
uint64_t Serve(std::string_view function, const Fallbacks& fallbacks,
               absl::FunctionRef<absl::Status()> work) noexcept;

}  // namespace pathseal::plugins
