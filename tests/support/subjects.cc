#include "tests/support/subjects.h"

#include <algorithm>
#include <string_view>
#include <tuple>
#include <type_traits>

#include "crypto/curves/binary/list.h"
#include "crypto/curves/prime/list.h"

namespace pathseal::crypto {
namespace {

template <class Parameters, class... Samples>
constexpr bool kIsAnyOf = (std::is_same_v<Parameters, Samples> || ...);

template <class Parameters>
void AddCurve(std::vector<Subject>& subjects) {
  const Curve& curve = CurveOf<Parameters>();
  const auto add = [&](std::string_view kind, Backend backend, const KernelTable* only) {
    Subject& subject = subjects.emplace_back(std::string(curve.name) + "_" + std::string(kind),
                                             curve, backend, Parameters::kGlv);
    std::erase(subject.name, '-');
    if (only != nullptr) subject.curve.kernel_tables.fill(only);
  };
  // These are SAMPLE_CURVES.
  constexpr bool kIsSample =
      kIsAnyOf<Parameters, P256Parameters, P521Parameters, Secp160k1Parameters, Sect163r1Parameters,
               Sect233k1Parameters>;
  for (const Backend backend : kBackends) {
    if (curve.BackendUnder(backend) != backend) continue;
    // The sanitizer cannot see into these kernels, so one of them serves to test their callers.
    if (ONLY_SAMPLES_INSTRUMENTED && !kIsSample && backend != curve.BackendUnder(BestBackend()))
      continue;
    add(BackendName(backend), backend, &curve.kernels(backend));
  }
  if constexpr (kIsSample) {
    add("emulated", Backend::kPortable, &EmulatedKernels<Parameters>());
    add("best", BestBackend(), nullptr);
  }
}

}  // namespace

const std::vector<Subject>& Subjects() {
  static const std::vector<Subject> subjects = [] {
    std::vector<Subject> all;
    std::apply([&](auto... each) { (AddCurve<decltype(each)>(all), ...); },
               std::tuple_cat(PrimeCurves(), BinaryCurves()));
    return all;
  }();
  return subjects;
}

}  // namespace pathseal::crypto
