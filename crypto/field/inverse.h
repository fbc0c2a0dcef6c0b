// Modular inversion by Bernstein and Yang's divsteps ("safegcd").
#pragma once

#include "crypto/base/integer.h"

namespace pathseal::crypto {

// Returns 1/a mod m, or 0 for a = 0. Needs a < m, and a public odd prime m below 2^571.
// Constant-time in a.
Integer InvertModulo(const Integer& a, const Integer& m);

// The same in half the time, for a public a.
Integer InvertModuloVartime(const Integer& a, const Integer& m);

}  // namespace pathseal::crypto
