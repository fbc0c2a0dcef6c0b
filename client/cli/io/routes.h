// The routes in a list of files: MRT dumps, and UPDATEs in hex or binary, compressed or not.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "bgpsec/as_path.h"
#include "bgpsec/mrt/reader.h"
#include "bgpsec/route.h"

namespace pathseal::io {

// Its views last for the one call that gets it.
struct FoundRoute {
  std::string_view file;
  uint64_t line = 0;                          // 0 unless it came as hex.
  const bgpsec::mrt::Entry* entry = nullptr;  // Null unless it came from MRT.
  bgpsec::Route route;

  std::string Place() const;                     // Such as "rib.gz, offset 1024".
  std::optional<bgpsec::Prefix> Prefix() const;  // Empty if it has none, or several.
  absl::StatusOr<bgpsec::AsPath> AsPath() const;
};

struct RouteFiles {
  std::vector<std::string> paths = {"-"};
  bool add_path = false;  // For UPDATEs; MRT says so itself.
};

// Visits every route in order, and stops at `visit`'s first error. Damage gets a warning with its
// place, and reading goes on; the result is how often. A file with nothing in it counts as damage.
absl::StatusOr<uint64_t> ForEachRoute(const RouteFiles& files, const std::string& progress_label,
                                      absl::FunctionRef<absl::Status(const FoundRoute&)> visit);

}  // namespace pathseal::io
