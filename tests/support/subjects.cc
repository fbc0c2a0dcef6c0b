#include "tests/support/subjects.h"

#include <algorithm>
#include <string_view>

#include "crypto/curves/p256.h"
#include "tests/support/p384.h"

namespace pathseal::crypto {
namespace {

template <class Parameters>
void AddCurve(std::vector<Subject>& subjects) {
  const Curve& curve = CurveOf<Parameters>();
  const auto add = [&](std::string_view kind, Backend backend, const KernelTable* only) {
    Subject& subject =
        subjects.emplace_back(std::string(curve.name) + "_" + std::string(kind), curve, backend);
    std::erase(subject.name, '-');
    if (only != nullptr) subject.curve.kernel_tables.fill(only);
  };
  for (const Backend backend : kBackends)
    add(BackendName(backend), backend, &curve.kernels(backend));
  add("emulated", Backend::kPortable, &EmulatedKernels<Parameters>());
  add("best", BestBackend(), nullptr);
}

}  // namespace

const std::vector<Subject>& Subjects() {
  static const std::vector<Subject> subjects = [] {
    std::vector<Subject> all;
    AddCurve<P256Parameters>(all);
    AddCurve<P384Parameters>(all);
    return all;
  }();
  return subjects;
}

}  // namespace pathseal::crypto
