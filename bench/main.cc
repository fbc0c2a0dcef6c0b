#include <benchmark/benchmark.h>

#include "client/demo/machine.h"

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  benchmark::AddCustomContext("cpu", pathseal::demo::CpuName());
  benchmark::RunSpecifiedBenchmarks();
}
