// The code paths of the arithmetic, and which of them this CPU can run.
#pragma once

#include <array>
#include <optional>
#include <string_view>

namespace pathseal::crypto {

// Slowest first. A back end is a ceiling: a batch too small for its lanes runs on a lower one.
enum class Backend {
  kPortable,  // 64-bit words on any x86-64.
  kScalar,    // The same source with MULX and ADX, and PCLMULQDQ.
  kAvx2,      // Four lanes of 29-bit limbs. Prime curves only.
  kVector,    // Eight lanes, with AVX-512 IFMA and VPCLMULQDQ.
};

inline constexpr std::array kBackends = {Backend::kPortable, Backend::kScalar, Backend::kAvx2,
                                         Backend::kVector};

// "portable", "scalar", "avx2" or "vector".
std::string_view BackendName(Backend backend);
std::optional<Backend> BackendByName(std::string_view name);

// The instruction sets that `backend` needs, for messages.
std::string_view BackendNeeds(Backend backend);

// Functions that take a Backend trust that this holds for it.
bool CpuSupports(Backend backend);
Backend BestBackend();

}  // namespace pathseal::crypto
