// Every pair of a curve and a back end that the tests cover.
#pragma once

#include <string>
#include <vector>

#include "crypto/base/backend.h"
#include "crypto/curves/curve.h"

namespace pathseal::crypto {

struct Subject {
  std::string name;
  Curve curve;
  Backend backend;
};

// The shipped curves as they are, where a small batch may fall to a lower back end; and copies
// that use one back end for everything, emulated IFMA among them. The CPU may lack some.
const std::vector<Subject>& Subjects();

}  // namespace pathseal::crypto
