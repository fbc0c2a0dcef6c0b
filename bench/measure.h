// Registers benchmarks whose figures report.py can compare.
#pragma once

#include <benchmark/benchmark.h>

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "crypto/base/backend.h"

namespace pathseal::bench {

// `run` times one pass over `items` items in each iteration of its state.
template <class Run>
auto* Register(std::string_view group, std::string_view what, std::string_view who, size_t items,
               Run run) {
  const std::string name = std::string(group).append("/").append(what).append("/").append(who);
  return benchmark::RegisterBenchmark(name, [=](benchmark::State& state) {
    run(state);
    state.counters["items"] = static_cast<double>(items);
  });
}

struct Part {
  std::string_view name;
  size_t items;
  void (*run)(benchmark::State&);
};

inline bool RegisterParts(crypto::Backend backend, std::span<const Part> parts) {
  if (!CpuSupports(backend)) return false;
  for (const Part& part : parts)
    Register("arithmetic", part.name, BackendName(backend), part.items, part.run);
  return true;
}

// A figure for wrong answers would mean nothing.
inline void Expect(benchmark::State& state, bool right) {
  if (!right) state.SkipWithError("wrong result");
}

}  // namespace pathseal::bench
