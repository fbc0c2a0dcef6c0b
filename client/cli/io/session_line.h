// The comment with which a file of hex UPDATEs names the session of those that follow:
//
//   # session local_as=64497 peer_as=64496 allow_pcount_zero=1 add_path=1
//
// The names are those of the API's Session, and of Route's add_path.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "bgpsec/route.h"

namespace pathseal::io {

struct SessionLine {
  static bool Starts(std::string_view line);

  // Needs a line that Starts as one.
  static absl::StatusOr<SessionLine> Parse(std::string_view line);

  std::string ToString() const;

  bgpsec::Session session;
  bool add_path = false;
};

}  // namespace pathseal::io
