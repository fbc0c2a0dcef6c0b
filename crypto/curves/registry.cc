#include "crypto/curves/registry.h"

#include <algorithm>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/escape.h"
#include "crypto/curves/prime/p256.h"

namespace pathseal::crypto {

const Curve& P256() { return CurveOf<P256Parameters>(); }

absl::StatusOr<const Curve*> FindCurve(std::string_view name) {
  const auto matches = [&](std::string_view known) { return absl::EqualsIgnoreCase(name, known); };
  for (const Curve* curve : AllCurves()) {
    if (matches(curve->name) || (!name.empty() && name == curve->oid) ||
        std::ranges::any_of(curve->aliases, matches)) {
      return curve;
    }
  }
  std::string known;
  for (const Curve* curve : AllCurves())
    absl::StrAppend(&known, known.empty() ? "" : ", ", curve->name);
  return absl::InvalidArgumentError(
      absl::StrCat("unknown curve ", Quote(name.substr(0, 64)), "; this build has ", known));
}

}  // namespace pathseal::crypto
