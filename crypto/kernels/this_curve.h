// The build compiles a kernel file once per curve. This tells the file which one.
#pragma once

#include PATHSEAL_CURVE_HEADER

namespace pathseal::crypto {

using Parameters = PATHSEAL_CURVE;

}  // namespace pathseal::crypto
