#include "crypto/base/backend.h"

#include <cstddef>

namespace pathseal::crypto {
namespace {

struct Description {
  std::string_view name;
  std::string_view needs;
};

constexpr std::array<Description, kBackends.size()> kDescriptions = {{
    {"portable", "x86-64"},
    {"scalar", "BMI2, ADX, AVX and PCLMULQDQ"},
    {"avx2", "AVX2, BMI2, ADX and PCLMULQDQ"},
    {"vector", "AVX-512 IFMA, VBMI, VBMI2 and VPCLMULQDQ"},
}};

}  // namespace

std::string_view BackendName(Backend backend) {
  return kDescriptions[static_cast<size_t>(backend)].name;
}

std::optional<Backend> BackendByName(std::string_view name) {
  for (const Backend backend : kBackends) {
    if (BackendName(backend) == name) return backend;
  }
  return std::nullopt;
}

std::string_view BackendNeeds(Backend backend) {
  return kDescriptions[static_cast<size_t>(backend)].needs;
}

// Each back end needs all that those below it need, since small batches fall to them.
bool CpuSupports(Backend backend) {
  switch (backend) {
    case Backend::kPortable:
      return true;
    case Backend::kScalar:
      return __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("adx") &&
             __builtin_cpu_supports("avx") && __builtin_cpu_supports("pclmul");
    case Backend::kAvx2:
      return CpuSupports(Backend::kScalar) && __builtin_cpu_supports("avx2");
    case Backend::kVector:
      return CpuSupports(Backend::kAvx2) && __builtin_cpu_supports("avx512f") &&
             __builtin_cpu_supports("avx512ifma") && __builtin_cpu_supports("avx512vbmi") &&
             __builtin_cpu_supports("avx512vbmi2") && __builtin_cpu_supports("vpclmulqdq");
  }
  return false;
}

Backend BestBackend() {
  Backend best = Backend::kPortable;
  for (const Backend backend : kBackends) {
    if (CpuSupports(backend)) best = backend;
  }
  return best;
}

}  // namespace pathseal::crypto
