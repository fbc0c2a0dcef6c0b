// The list of a program that needs just BGPsec's curve. The others take minutes to compile.
#include "crypto/curves/registry.h"

namespace pathseal::crypto {

std::span<const Curve* const> AllCurves() {
  static const Curve* const p256 = &P256();
  return {&p256, 1};
}

}  // namespace pathseal::crypto
