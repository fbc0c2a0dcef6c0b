// Passing errors up, and saying where they arose.
#pragma once

#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"

#define RETURN_IF_ERROR(...)                                              \
  do {                                                                    \
    if (absl::Status error_ = (__VA_ARGS__); !error_.ok()) return error_; \
  } while (false)

// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define ASSIGN_OR_RETURN(target, ...) ASSIGN_OR_RETURN_AT(__LINE__, target, __VA_ARGS__)
#define ASSIGN_OR_RETURN_AT(line, ...) ASSIGN_OR_RETURN_NAMED(line, __VA_ARGS__)
#define ASSIGN_OR_RETURN_NAMED(line, target, ...)         \
  auto result_##line = (__VA_ARGS__);                     \
  if (!result_##line.ok()) return result_##line.status(); \
  target = *std::move(result_##line)
// NOLINTEND(bugprone-macro-parentheses)

namespace pathseal {

template <class... Parts>
absl::Status BadInput(const Parts&... parts) {
  return absl::InvalidArgumentError(absl::StrCat(parts...));
}

// Puts "place: " before an error's message.
inline absl::Status At(std::string_view place, const absl::Status& status) {
  return status.ok() ? status
                     : absl::Status(status.code(), absl::StrCat(place, ": ", status.message()));
}

template <class T>
absl::StatusOr<T> At(std::string_view place, absl::StatusOr<T> result) {
  if (!result.ok()) return At(place, result.status());
  return result;
}

}  // namespace pathseal
