#include <benchmark/benchmark.h>

#include <thread>

#include "client/cli/demo/machine.h"
#include "engine/heap.h"

int main(int argc, char** argv) {
  pathseal::engine::TuneTheHeap(std::thread::hardware_concurrency());  // As the server does.
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  benchmark::AddCustomContext("cpu", pathseal::demo::CpuName());
  benchmark::RunSpecifiedBenchmarks();
}
