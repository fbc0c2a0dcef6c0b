// pathseald: reads its flags, readies the process, and then serves, checks or converts its keys.
#include <iostream>
#include <utility>
#include <variant>

#include "base/status.h"
#include "engine/heap.h"
#include "server/check.h"
#include "server/config/cpus.h"
#include "server/config/flags.h"
#include "server/config/settings.h"
#include "server/convert.h"
#include "server/listeners/rpc_server.h"
#include "server/process.h"
#include "server/serve.h"

namespace pathseal::server {
namespace {

constexpr int kFailure = 1, kMistakeInFlags = 2;

absl::Status Run(const Flags& flags, const sigset_t& signals) {
  ASSIGN_OR_RETURN(Settings settings, Prepare(flags));
  if (flags.check) return Check(settings);
  if (flags.convert_keys) return ConvertKeys(settings.engine, settings.access.audit_log);
  return Serve(std::move(settings), signals);
}

int Fail(const absl::Status& status, int exit_status) {
  std::cerr << "pathseald: " << status.message() << "\n";
  return exit_status;
}

int Main(int argc, char** argv) {
  const sigset_t signals = BlockSignals();
  ProtectSecrets();
  const std::variant<Flags, int> parsed = ParseFlags(argc, argv);
  if (const int* exit_status = std::get_if<int>(&parsed)) return *exit_status;
  const auto& flags = std::get<Flags>(parsed);
  if (const absl::Status status = CheckValues(flags); !status.ok())
    return Fail(status, kMistakeInFlags);

  engine::TuneTheHeap(UsableCpus());
  AllowAllDescriptors();
  StartLog();
  InitializeGrpc();
  const absl::Status status = Run(flags, signals);
  return status.ok() ? 0 : Fail(status, kFailure);
}

}  // namespace
}  // namespace pathseal::server

int main(int argc, char** argv) { return pathseal::server::Main(argc, argv); }
