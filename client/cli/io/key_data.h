// A key, out of whatever form it came in.
#pragma once

#include <string>

#include "base/wiping.h"

namespace pathseal::io {

struct KeyData {
  SecretBytes bytes;   // As the server takes it: DER, PEM or a SEC 1 point.
  std::string curve;   // Set for a point, if its form or the user has named the curve.
  SecretBytes scalar;  // Of a private JWK or COSE key.
};

}  // namespace pathseal::io
