// The routes in a list of files: MRT dumps, captures, and UPDATEs in hex or binary, compressed or
// not.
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
#include "bgpsec/mrt/entry.h"
#include "bgpsec/route.h"
#include "client/cli/io/input.h"

namespace pathseal::io {

// Its views last for the one call that gets it.
struct FoundRoute {
  std::string_view file;
  uint64_t line = 0;    // 0 unless it came as text.
  uint64_t packet = 0;  // 0 unless it came from pcap: the one that completed it.
  const bgpsec::mrt::Entry* entry = nullptr;  // Null unless it came from MRT or from packets.
  bool has_prefix = true;                     // Whether that entry has one.
  bgpsec::Route route;

  bool is_from_mrt() const { return entry != nullptr && line == 0 && packet == 0; }
  std::string Place() const;                     // Such as "rib.gz, offset 1024".
  std::optional<bgpsec::Prefix> Prefix() const;  // Empty if it has none, or several.
  absl::StatusOr<bgpsec::AsPath> AsPath() const;
};

struct RouteFiles {
  std::vector<std::string> paths = {"-"};  // Folders too.
  // Whether prefixes have path identifiers. Unless it is given, lone UPDATEs have none, and dumps
  // and captures are told by their contents.
  std::optional<bool> add_path;
};

struct RouteVisitor {
  std::string progress_label;
  absl::FunctionRef<absl::Status(const FoundRoute&)> visit;
  Input::Pause pause;
  // The two ends of a captured session that lacks its OPENs, where the user has named them.
  uint32_t local_as = 0, peer_as = 0;
};

// Visits every route in order, and stops at the visitor's first error. Damage gets a warning with
// its place, and reading goes on; the result is how often. A file with nothing in it counts as
// damage.
absl::StatusOr<uint64_t> ForEachRoute(const RouteFiles& files, const RouteVisitor& visitor);

// For tests: the same for one input.
absl::StatusOr<uint64_t> ForEachRoute(Input input, const RouteVisitor& visitor);

}  // namespace pathseal::io
