// The list of a program that has every curve.
#include <algorithm>
#include <array>
#include <tuple>

#include "crypto/curves/binary/list.h"
#include "crypto/curves/prime/list.h"
#include "crypto/curves/registry.h"

namespace pathseal::crypto {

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

}  // namespace pathseal::crypto
