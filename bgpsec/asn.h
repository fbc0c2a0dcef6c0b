// AS numbers as people write them.
#pragma once

#include <cstdint>
#include <string_view>

#include "absl/status/statusor.h"

namespace pathseal::bgpsec {

// Takes 65546, AS65546, as65546 or asdot (1.10), with spaces around. Refuses "64496.0" and
// "64.496", which are ambiguous without the "AS".
absl::StatusOr<uint32_t> ParseAsn(std::string_view text);

}  // namespace pathseal::bgpsec
