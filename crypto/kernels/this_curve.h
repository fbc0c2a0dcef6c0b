// The prime_curve build rule compiles a file once per curve. This tells the file which one.
#pragma once

#define PATHSEAL_QUOTE(text) #text
#define PATHSEAL_EXPAND_AND_QUOTE(text) PATHSEAL_QUOTE(text)
#include PATHSEAL_EXPAND_AND_QUOTE(PATHSEAL_CURVE_HEADER)

namespace pathseal::crypto {

using Parameters = PATHSEAL_CURVE;

}  // namespace pathseal::crypto
