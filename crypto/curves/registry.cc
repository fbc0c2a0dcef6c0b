#include "crypto/curves/registry.h"

#include <algorithm>
#include <array>
#include <string>
#include <tuple>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "crypto/curves/binary/list.h"
#include "crypto/curves/prime/list.h"

namespace pathseal::crypto {

const Curve& P256() { return CurveOf<P256Parameters>(); }

std::span<const Curve* const> AllCurves() {
  static const auto curves = [] {
    auto all = std::apply([](auto... each) { return std::array{&CurveOf<decltype(each)>()...}; },
                          std::tuple_cat(PrimeCurves(), BinaryCurves()));
    std::ranges::sort(all, {}, [](const Curve* curve) {
      return std::tuple(curve != &P256(), curve->is_binary(), curve->field_bits, curve->name);
    });
    return all;
  }();
  return curves;
}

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
  return absl::InvalidArgumentError(absl::StrCat(
      "unknown curve \"", absl::CHexEscape(name.substr(0, 64)), "\"; this build has ", known));
}

}  // namespace pathseal::crypto
