// The curves that this build offers.
#pragma once

#include <span>
#include <string_view>

#include "absl/status/statusor.h"
#include "crypto/curves/curve.h"

namespace pathseal::crypto {

const Curve& P256();

// P-256 first, since it is looked up most; then the other prime curves and the binary ones, by
// size. A program chooses them by linking :all_curves or :only_p256.
std::span<const Curve* const> AllCurves();

// Takes a name, an alias or a dotted OID, in any letter case. The error lists the known curves.
absl::StatusOr<const Curve*> FindCurve(std::string_view name);

}  // namespace pathseal::crypto
