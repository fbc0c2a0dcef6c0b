// What a fuzz target is made of.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"

namespace pathseal::fuzz {

using Seeds = std::vector<std::string>;

struct Target {
  std::string_view name;
  Seeds (*make_seeds)();
  // Beyond not crashing, each checks what must hold of any input that was accepted.
  void (*run)(ByteView input);
};

std::vector<Target> CliTargets();
std::vector<Target> CryptoTargets();
std::vector<Target> GatewayTargets();
std::vector<Target> RoutingTargets();
std::vector<Target> ServerTargets();

}  // namespace pathseal::fuzz
