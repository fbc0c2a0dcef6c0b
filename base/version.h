// The version of the client and the server, which are released together.
#pragma once

#include <string_view>

namespace pathseal {

inline constexpr std::string_view kVersion = "0.1.0";

}  // namespace pathseal
