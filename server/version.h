#pragma once

#include <string_view>

namespace pathseal::server {

inline constexpr std::string_view kVersion = "0.1.0";

}  // namespace pathseal::server
