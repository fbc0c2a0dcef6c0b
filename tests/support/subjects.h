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
  Glv glv;
};

// Copies of each curve that use one back end for everything. A few curves also come on emulated
// IFMA, and as they ship, where a small batch falls to a lower back end. The CPU may lack some.
const std::vector<Subject>& Subjects();

}  // namespace pathseal::crypto
