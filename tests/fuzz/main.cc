// All targets in one libFuzzer program. Usage: fuzzer --target=NAME CORPUS [libFuzzer's flags]
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>

#include "tests/fuzz/target.h"

namespace {
void (*chosen)(pathseal::ByteView);
}

// Adds the target's seeds to the corpus. Without a target, lists them.
extern "C" int LLVMFuzzerInitialize(const int* argc, char*** argv) {
  namespace fuzz = pathseal::fuzz;
  for (const auto& group : {fuzz::CliTargets(), fuzz::CryptoTargets(), fuzz::GatewayTargets(),
                            fuzz::RoutingTargets(), fuzz::ServerTargets()}) {
    for (const fuzz::Target& target : group) {
      if (*argc == 1) std::cout << target.name << "\n";
      if (*argc < 3 || (*argv)[1] != "--target=" + std::string(target.name)) continue;
      chosen = target.run;
      const std::filesystem::path corpus = (*argv)[2];
      if (!is_directory(corpus)) continue;  // One input, to run again.
      size_t count = 0;
      for (const std::string& seed : target.make_seeds()) {
        std::ofstream(corpus / ("seed" + std::to_string(count++)), std::ios::binary) << seed;
      }
    }
  }
  if (chosen == nullptr) std::exit(*argc == 1 ? 0 : 2);
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  chosen({data, size});
  return 0;
}
