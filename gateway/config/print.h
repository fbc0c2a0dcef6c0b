// What the rest of the host needs for a file of settings, as `--print` writes it.
#pragma once

#include <string>

#include "gateway/config/config.h"

namespace pathseal::gateway {

// A shell script that leads the router's connections to the gateway. It may be run again.
std::string PrintRules(const Config& config);

std::string PrintBird(const Config& config);
std::string PrintFrr(const Config& config);

}  // namespace pathseal::gateway
